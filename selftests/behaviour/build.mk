# SPDX-License-Identifier: GPL-2.0-only

VICTIM := $(B)/selftests/behaviour
VICTIMS := $(addprefix $(VICTIM)/,returns raises effects throws)
TESTS += selftests/behaviour/suite.py selftests/behaviour/guest
TEST_NEEDS += $(VICTIMS)
TEST_PACKAGES += g++
ARM64_INSIDE += selftests/behaviour/suite.py selftests/behaviour/aarch64.py
ARM64_TESTS += selftests/behaviour/guest selftests/behaviour/aarch64-guest
ARM64_NEEDS += $(VICTIMS) $(VICTIM)/aarch64
GUEST_PACKAGES += gdb-minimal

# On arm64 a victim signs its return addresses, and has its indirect branches checked.
# The guard is linked last, so that it goes up after the constructors of libgcc.
BRANCH_FLAGS := $(if $(filter aarch64,$(ARCH)),-mbranch-protection=standard)
BRANCH_GUARD := $(if $(BRANCH_FLAGS),$(VICTIM)/aarch64_guard.o)
BRANCH_LINK = $(if $(BRANCH_FLAGS),-z now -lgcc $(BRANCH_GUARD))

# As Debian builds its programs, whatever CFLAGS has. The overrun is meant for the stack protector.
$(VICTIM)/%.o: override CFLAGS = -O2 -fstack-protector-strong $(BRANCH_FLAGS)
$(VICTIM)/returns: $(VICTIM)/returns.o $(VICTIM)/faults.o $(VICTIM)/keeps.o
$(VICTIM)/raises: $(VICTIM)/raises.o $(VICTIM)/faults.o
$(VICTIM)/effects: $(VICTIM)/raises.o $(VICTIM)/effects.o
$(VICTIM)/aarch64: $(VICTIM)/raises.o $(VICTIM)/faults.o $(VICTIM)/aarch64.o
$(addprefix $(VICTIM)/,returns raises effects aarch64): $(VICTIM)/commands.o | $(BRANCH_GUARD)
	$(CC) -o $@ $^ $(BRANCH_LINK)

$(VICTIM)/throws: selftests/behaviour/throws.cc | $(BRANCH_GUARD)
	@mkdir -p $(@D)
	$(CXX) $(WARNINGS) -O2 $(BRANCH_FLAGS) -o $@ $< $(BRANCH_LINK)
