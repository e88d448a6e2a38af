# SPDX-License-Identifier: GPL-2.0-only

PROFILES := $(wildcard profiles/*.conf)
GENERATED += $(B)/profiles.h
INSTALL += install-profiles

# Ours are built in, so that the command still has them when it is copied into a container.
$(B)/userspace/strategy/profile_files.o: $(B)/profiles.h
$(B)/profiles.h: $(PROFILES)
	@mkdir -p $(@D)
	for file in $^; do \
		echo "{ \"$$(basename $$file .conf)\"," && \
		sed 's/[\\"]/\\&/g; s/.*/"&\\n"/' $$file && echo '},' || exit; \
	done >$@

.PHONY: install-profiles
install-profiles:
	install -Dm644 -t $(DESTDIR)$(DATADIR)/doc/reprieve/examples/profiles $(PROFILES)
