/* SPDX-License-Identifier: GPL-2.0-only */
/* What `reprieve status` knows, from the settings, the daemon and the records. */
#ifndef CLI_SURVEY_H
#define CLI_SURVEY_H

#include <json-c/json.h>

/* Of the whole system, or of the target or pid @word unless that is NULL. */
json_object *survey(const char *word);

#endif
