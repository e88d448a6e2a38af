# SPDX-License-Identifier: GPL-2.0-only
# Odd and hostile programs, the disk, and Redis. selftests/stress/userspace says how they are run.

WARD := $(B)/selftests/stress
WARDS := $(addprefix $(WARD)/,odd hostile static)
WARD_SOURCES := $(addprefix selftests/behaviour/,raises.c commands.c faults.c)
WARD_FLAGS := -D_GNU_SOURCE $(WARNINGS) -O2
FOREIGN_WARDS := $(addprefix $(WARD)/,musl musl-static lookup-go lookup-rust)

TESTS += selftests/stress/userspace
TEST_NEEDS += $(WARDS)
TEST_PACKAGES += strace redis-server binutils
STRESS += $(addprefix selftests/stress/,odd.py hostile.py disk.py redis.py)
STRESS_NEEDS += $(WARDS) $(FOREIGN_WARDS) \
	$(addprefix $(B)/selftests/,daemon/mean.so recovery/own_type) \
	$(if $(filter x86_64,$(ARCH)),$(B)/selftests/tracer/narrow)

$(WARD)/odd $(WARD)/hostile: $(WARD)/%: selftests/stress/%.c
$(WARD)/static $(WARD)/musl-static: WARD_FLAGS += -static
$(WARDS): $(WARD_SOURCES)
	@mkdir -p $(@D)
	$(CC) $(WARD_FLAGS) -o $@ $^

# Their compilers are large, so only `make stress` installs them.
$(WARD)/musl $(WARD)/musl-static: $(WARD_SOURCES)
	@scripts/need musl-tools && mkdir -p $(@D)
	musl-gcc $(WARD_FLAGS) -o $@ $^

$(WARD)/lookup-go: selftests/stress/lookup.go
	@scripts/need golang-go && mkdir -p $(@D)
	GOCACHE=$(abspath $(B))/go go build -o $@ $<

$(WARD)/lookup-rust: selftests/stress/lookup.rs
	@scripts/need rustc && mkdir -p $(@D)
	/usr/bin/rustc -O -o $@ $<
