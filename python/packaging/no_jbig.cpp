// Debian's libtiff needs JBIG-KIT, which is under the GPL. A wheel carries this in its place, with which a
// TIFF file in that fax format is refused.

extern "C" {

const char* jbg_strerror() { return "this build has no JBIG; save the image with another compression"; }
int jbg_dec_in() { return 1; }  // any but 0 is an error
int jbg_newlen() { return 1; }
void jbg_dec_init() {}
void jbg_dec_free() {}

// Only a writer calls these, or a reader that has met no error.
void jbg_dec_getimage() {}
void jbg_dec_getsize() {}
void jbg_enc_init() {}
void jbg_enc_out() {}
void jbg_enc_free() {}
}
