# Installing and packaging.

LIBDIR ?= $(PREFIX)/lib
UNITDIR ?= $(PREFIX)/lib/systemd/system
VERSION := $(shell sed -n 's/.*OKAYD_VERSION "\(.*\)"/\1/p' include/okayd.h)
SHARE = $(DESTDIR)$(PREFIX)/share
put := install -D -m 644

.PHONY: deb

# The man page and the completions, made from the program's own help.
all: $(addprefix $(BUILD)/okayd.,man bash zsh fish)

$(BUILD)/okayd.%: .ci/help/%.pl .ci/help/Help.pm $(BUILD)/okayd
	@perl -I.ci/help $< $(BUILD)/okayd >$@.new && mv $@.new $@

install: all
	@install -D $(BUILD)/okayd '$(DESTDIR)$(PREFIX)/bin/okayd'
	@$(put) include/okayd.h '$(DESTDIR)$(PREFIX)/include/okayd.h'
	@$(put) $(BUILD)/libokayd.so '$(DESTDIR)$(LIBDIR)/libokayd.so.0'
	@ln -sf libokayd.so.0 '$(DESTDIR)$(LIBDIR)/libokayd.so'
	@printf '%s\n' 'Name: okayd' 'Description: A client of the okayd approval service' \
		'Version: $(VERSION)' 'Cflags: -I$(PREFIX)/include' 'Libs: -L$(LIBDIR) -lokayd' | \
		$(put) /dev/stdin '$(DESTDIR)$(LIBDIR)/pkgconfig/okayd.pc'
	@sed 's|/usr/bin/okayd|$(PREFIX)/bin/okayd|' config/okayd.service | \
		$(put) /dev/stdin '$(DESTDIR)$(UNITDIR)/okayd.service'
	@$(put) $(BUILD)/okayd.man '$(SHARE)/man/man1/okayd.1'
	@$(put) $(BUILD)/okayd.bash '$(SHARE)/bash-completion/completions/okayd'
	@$(put) $(BUILD)/okayd.zsh '$(SHARE)/zsh/$(if $(filter /usr,$(PREFIX)),vendor-completions,site-functions)/_okayd'
	@$(put) $(BUILD)/okayd.fish '$(SHARE)/fish/vendor_completions.d/okayd.fish'
	@find README.md docs config templates -type f -exec $(put) {} '$(SHARE)/doc/okayd/{}' \;
	@echo "Installed okayd $(VERSION) under $(DESTDIR)$(PREFIX)."

deb: all | build/packages.deb
	@rm -rf $(BUILD)/deb
	@$(MAKE) -o all install DESTDIR=$(BUILD)/deb/debian/okayd PREFIX=/usr UNITDIR=/lib/systemd/system \
		LIBDIR=/usr/lib/$$(dpkg-architecture -qDEB_HOST_MULTIARCH) >/dev/null
	@.ci/deb/build $(BUILD) $(VERSION)
