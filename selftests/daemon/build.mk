# SPDX-License-Identifier: GPL-2.0-only

TESTS += $(addprefix selftests/daemon/,settings.py records.py guest.py systemd.py)
TEST_NEEDS += $(addprefix $(B)/selftests/daemon/,patient mean.so)
TEST_PACKAGES += gdb redis-server redis-tools util-linux procps

# The tests look for source lines, whatever CFLAGS has.
$(B)/selftests/daemon/patient: selftests/daemon/patient.c
	@mkdir -p $(@D)
	$(CC) -D_GNU_SOURCE $(WARNINGS) -O2 -g -o $@ $<

$(B)/selftests/daemon/mean.so: selftests/daemon/mean.c
	@mkdir -p $(@D)
	$(CC) $(WARNINGS) -O2 -g -shared -fPIC -o $@ $<
