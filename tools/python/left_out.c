// In the wheel, these stand in for libraries that libtiff and HDF5 link for features that gaussid has no use for:
// libjbig (fax images), which is under the GPL, and libcurl and libcrypto (reading from S3), which bring some twenty more.
// Each function that can report failure does. tools/wheel builds this once for each library.

int jbg_dec_in(void) { return -1; }
int jbg_newlen(void) { return -1; }
const char* jbg_strerror(void) { return "this build of gaussid has no JBIG decoder; save the image as PNG"; }
void* jbg_dec_getimage(void) { return 0; }
unsigned long jbg_dec_getsize(void) { return 0; }
void jbg_dec_init(void) {}
void jbg_dec_free(void) {}
void jbg_enc_init(void) {}
void jbg_enc_out(void) {}
void jbg_enc_free(void) {}

int curl_global_init(void) { return -1; }
int curl_easy_setopt(void) { return -1; }
int curl_easy_perform(void) { return -1; }
void* curl_easy_init(void) { return 0; }
void* curl_slist_append(void) { return 0; }
void curl_slist_free_all(void) {}
void curl_easy_cleanup(void) {}
void curl_global_cleanup(void) {}

void* EVP_sha256(void) { return 0; }
void* HMAC(void) { return 0; }
void* SHA256(void) { return 0; }
