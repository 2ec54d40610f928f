/* The address sanitizer refuses to start behind a preloaded library, unless it is told this. */
const char *__asan_default_options(void) {
  return "verify_asan_link_order=0";
}
