# make install, make uninstall   below $(DESTDIR)$(PREFIX)
# make dist                      a tarball of the portable binary, with its licences
# make deb                       a package for this release of Debian or Ubuntu
# WARPBACK=FILE ships a binary that is built already; DIST=DIR says where packages go.
.PHONY: install uninstall dist deb

PREFIX ?= /usr/local
DIST ?= $(BUILD)/dist
# Not every shell expands the tilde in PREFIX=~/.local.
INSTALL_ROOT = $(DESTDIR)$(if $(filter ~/%,$(firstword $(PREFIX))),$(subst ~/,$(HOME)/,$(PREFIX)),$(PREFIX))

install: $(if $(WARPBACK),,all)
	$(SAY) "  INSTALL $(INSTALL_ROOT)"
	$(Q)scripts/install "$(or $(WARPBACK),$(BUILD)/warpback)" "$(INSTALL_ROOT)"

uninstall:
	$(SAY) "  REMOVE  $(INSTALL_ROOT)"
	$(Q)scripts/install --remove "$(INSTALL_ROOT)"

dist: $(if $(WARPBACK),,portable)
	$(Q)CC="$(CC)" scripts/make-tarball "$(or $(WARPBACK),$(BUILD)/warpback-portable)" "$(DIST)" $(LIBRARIES)

deb: $(if $(WARPBACK),,all)
	@scripts/install-missing dpkg-shlibdeps=dpkg-dev
	$(Q)scripts/make-deb "$(or $(WARPBACK),$(BUILD)/warpback)" "$(DIST)"
