# SPDX-License-Identifier: GPL-2.0-only
# Another part adds its benchmarks to BENCHES, and what they need to BENCH_NEEDS.

BENCH_NEEDS += all $(B)/selftests/behaviour/raises $(B)/selftests/bench/share.so

$(B)/selftests/bench/share.so: selftests/bench/share.c
	@mkdir -p $(@D)
	$(CC) $(WARNINGS) -O2 -shared -fPIC -o $@ $<

.PHONY: bench
bench: ## Measure against the targets; ROWS="small heap" picks some rows
	@scripts/need $(BUILD_PACKAGES) python3 redis-server redis-tools
	@$(SUBMAKE) -s $(BENCH_NEEDS)
	@selftests/bench/run $(ROWS)
	@$(if $(ROWS),,$(foreach bench,$(BENCHES),echo && $(bench) &&)) true
