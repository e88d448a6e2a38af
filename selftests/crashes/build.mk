# SPDX-License-Identifier: GPL-2.0-only

ifeq ($(ARCH),x86_64)
TESTS += selftests/crashes/test.py
endif

.PHONY: crashes
crashes: setup ## Run our own corpus of real crashes; ARGS=--help lists the options
	@$(SUBMAKE) -s all
	@selftests/crashes/run $(ARGS)
