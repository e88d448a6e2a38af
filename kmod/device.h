/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _REPRIEVE_DEVICE_H
#define _REPRIEVE_DEVICE_H

int device_init(void);
void device_exit(void);

#endif
