# The test targets. The Makefile includes this file.

ON_POSTGRES := MAKEFLAGS=--no-print-directory node tests/with-postgres.mjs
SANITIZED := BUILD=build/sanitized CFLAGS='$(SANITIZE)'

.PHONY: test-e2e test-unit

# The end-to-end suite mostly waits, so the Check suites run beside it, at a lower priority.
test: export G_SLICE := always-malloc
test: tests/node_modules/.package-lock.json
	@$(MAKE) all $(BUILD)/unit
	@$(MAKE) all build/sanitized/unit $(SANITIZED)
	@$(MAKE) test-e2e test-unit

# First the default deployment, then the sanitizers on PostgreSQL. Three files run once: `cluster`
# starts its own PostgreSQL, `install` is about the release build, and `fakes` does not run okayd.
test-e2e:
	@$(MAKE) e2e E2E_EXCEPT=cluster
	@$(ON_POSTGRES) $(MAKE) e2e E2E_EXCEPT='install fakes' $(SANITIZED)

test-unit:
	@nice -n 5 $(MAKE) unit
	@nice -n 5 $(MAKE) unit $(SANITIZED)
	@nice -n 5 env $(ON_POSTGRES) $(MAKE) unit $(SANITIZED)

unit: $(BUILD)/unit
	$<

E2E ?= *
e2e_files = $(wildcard $(1:%=tests/e2e/%.test.mjs))
E2E_FILES = $(filter-out $(call e2e_files,$(E2E_EXCEPT)),$(call e2e_files,$(E2E)))
e2e: all tests/node_modules/.package-lock.json
	OKAYD_BIN=$(abspath $(BUILD)/okayd) timeout --foreground 30m \
		node --test --test-concurrency=4 $(or $(E2E_FILES),$(error No end-to-end file is selected))

# GLib and the rest are not instrumented, so what happens inside them cannot be judged.
races:
	@G_SLICE=always-malloc TSAN_OPTIONS=ignore_noninstrumented_modules=1 \
		$(MAKE) e2e BUILD=build/threads CFLAGS='-O1 -g -fsanitize=thread'

torture:
	@OKAYD_TORTURE=1 CK_RUN_SUITE=disk $(MAKE) unit
	@OKAYD_TORTURE=1 $(MAKE) e2e E2E='durability cluster'
	@$(MAKE) races
	@$(MAKE) fuzz
