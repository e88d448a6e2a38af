# SPDX-License-Identifier: GPL-2.0-only
# Node.js 8 to 17.

[engine]
base = v8.common
versions = v8 [678].*; v8 9.[0-6].*
