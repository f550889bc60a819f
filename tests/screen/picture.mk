# make picture   docs/browser.png, from the real browser; PYTHON must have Pillow

.PHONY: picture
picture: all
	WARPBACK=$(BUILD)/warpback PYTHONPATH=tests $(or $(PYTHON),python3) -B tests/screen/picture.py docs/browser.png
