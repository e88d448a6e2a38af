# SPDX-License-Identifier: GPL-2.0-only

VICTIM := $(B)/selftests/behaviour
VICTIMS := $(addprefix $(VICTIM)/,returns raises effects throws)
TESTS += selftests/behaviour/suite.py selftests/behaviour/guest
TEST_NEEDS += $(VICTIMS)
TEST_PACKAGES += g++

# As Debian builds its programs, whatever CFLAGS has. The overrun is meant for the stack protector.
$(VICTIM)/%.o: override CFLAGS = -O2 -fstack-protector-strong
$(VICTIM)/returns: $(VICTIM)/returns.o $(VICTIM)/faults.o
$(VICTIM)/raises: $(VICTIM)/raises.o $(VICTIM)/faults.o
$(VICTIM)/effects: $(VICTIM)/raises.o $(VICTIM)/effects.o
$(VICTIM)/returns $(VICTIM)/raises $(VICTIM)/effects: $(VICTIM)/commands.o
	$(CC) -o $@ $^

$(VICTIM)/throws: selftests/behaviour/throws.cc
	@mkdir -p $(@D)
	$(CXX) $(WARNINGS) -O2 -o $@ $<
