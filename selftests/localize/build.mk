# SPDX-License-Identifier: GPL-2.0-only

TOY := $(B)/selftests/localize/toy/toy
LOCALIZE_PARSERS := $(B)/selftests/localize/parsers

ifeq ($(ARCH),x86_64)
TESTS += $(LOCALIZE_PARSERS) $(addprefix selftests/localize/,planted.py command.py turbofan.py)
TEST_PACKAGES += graphviz nodejs libcmocka-dev binutils
endif

# A name of its own, because `make test` reads TEST_NEEDS before it has installed Valgrind.
TEST_NEEDS += localize-tests
.PHONY: localize-tests
ifdef HAVE_LOCALIZE
localize-tests: $(TOY) $(LOCALIZE_PARSERS)
else
localize-tests:
TIDY_SKIP += selftests/localize/parsers.c
endif

# Unoptimised, so that each of its functions stays one.
$(TOY): $(wildcard selftests/localize/toy/*.[ch])
	@mkdir -p $(@D)
	$(COMPILE) -O0 -U_FORTIFY_SOURCE -o $@ $(filter %.c,$^) -lm

$(B)/tidy/selftests/localize/parsers.c.ok: override CPPFLAGS += $(LOCALIZE_FLAGS)
$(LOCALIZE_PARSERS): selftests/localize/parsers.c $(wildcard userspace/localize/*.h) \
	$(patsubst %,userspace/localize/%.c,formula model mutate profile syntax terminal)
	@mkdir -p $(@D)
	$(COMPILE) $(LOCALIZE_FLAGS) -O1 -fsanitize=address,undefined -fno-sanitize-recover=all \
		-no-pie -o $@ $(filter %.c,$^) $(LOCALIZE_LIBS) -lcmocka

.PHONY: jit-bugs
jit-bugs: localize ## Localize real V8 bugs in old Node.js releases (needs micromamba); T=word picks
	@PYTHONPATH=selftests PYTHONDONTWRITEBYTECODE=1 selftests/localize/real.py $(T)
