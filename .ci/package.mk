# Installing and packaging.

install: all
	install -D -t $(DESTDIR)$(PREFIX)/bin $(BUILD)/okayd
	install -D -m 644 -t $(DESTDIR)$(PREFIX)/include include/okayd.h
	install -D -m 644 $(BUILD)/libokayd.so $(DESTDIR)$(PREFIX)/lib/libokayd.so.0
	ln -sf libokayd.so.0 $(DESTDIR)$(PREFIX)/lib/libokayd.so
	mkdir -p $(DESTDIR)$(PREFIX)/lib/pkgconfig
	printf '%s\n' 'Name: okayd' 'Description: A client of the okayd approval service' \
		"Version: $$(sed -n 's/.*OKAYD_VERSION "\(.*\)"/\1/p' include/okayd.h)" \
		'Cflags: -I$(PREFIX)/include' 'Libs: -L$(PREFIX)/lib -lokayd' >$(DESTDIR)$(PREFIX)/lib/pkgconfig/okayd.pc
