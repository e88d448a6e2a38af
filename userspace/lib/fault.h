/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef LIB_FAULT_H
#define LIB_FAULT_H

/* Takes back the signals that were given up in order to die of them, as the process has lived. */
void faults_rearm(void);

#endif
