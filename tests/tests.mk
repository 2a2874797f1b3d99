# The test targets. The Makefile includes this file.

# The end-to-end suite runs once on each database. The sanitizers also meet PostgreSQL in the Check
# suites, and in the tests of several nodes.
ON_POSTGRES := MAKEFLAGS=--no-print-directory node tests/with-postgres.mjs
SANITIZED := BUILD=build/sanitized CFLAGS='$(SANITIZE)'
test: export G_SLICE := always-malloc
test: tests/node_modules/.package-lock.json
	@$(MAKE) all unit
	@$(ON_POSTGRES) $(MAKE) e2e
	@$(MAKE) all unit $(SANITIZED)
	@$(ON_POSTGRES) $(MAKE) unit $(SANITIZED)
	@$(MAKE) e2e $(SANITIZED)

unit: $(BUILD)/unit
	$<

E2E ?= *
e2e: all tests/node_modules/.package-lock.json
	OKAYD_BIN=$(abspath $(BUILD)/okayd) timeout --foreground 30m \
		node --test --test-concurrency=3 $(wildcard $(E2E:%=tests/e2e/%.test.mjs))

# GLib and the rest are not instrumented, so what happens inside them cannot be judged.
races:
	@G_SLICE=always-malloc TSAN_OPTIONS=ignore_noninstrumented_modules=1 \
		$(MAKE) e2e BUILD=build/threads CFLAGS='-O1 -g -fsanitize=thread'

torture:
	@OKAYD_TORTURE=1 CK_RUN_SUITE=disk $(MAKE) unit
	@OKAYD_TORTURE=1 $(MAKE) e2e E2E='durability cluster'
	@$(MAKE) races
	@$(MAKE) fuzz
