/* Names the phases of a program, so that clwhy accounts for each one's time separately.
 *
 *   clwhy_range_begin("load");          C, or any language
 *   ...
 *   clwhy_range_end();
 *
 *   clwhy::Phase solving("solve");      C++: ends with its scope
 *
 * Ranges nest, and belong to the thread that begins them. There is no library to link (before
 * glibc 2.34, add -ldl). In a program that is not being recorded, each call is a load and a branch;
 * with CLWHY_NO_RANGES defined, or elsewhere than on Linux and Windows, it is nothing at all. */
#ifndef CLWHY_RANGES_H
#define CLWHY_RANGES_H

#if defined(__linux__) && defined(__GNUC__) && !defined(CLWHY_NO_RANGES)

/* Under names of their own, so that this header brings no system header with it. */
extern void* clwhy_dlsym_(void* library, const char* name) __asm__("dlsym");
extern char* clwhy_dlerror_(void) __asm__("dlerror");

/* Looks the recorder's function up once. `cache` then holds it, or its own address for none. */
static __inline__ void* clwhy_range_function_(void** cache, const char* name) {
  void* function = __atomic_load_n(cache, __ATOMIC_RELAXED);
  if (!function) {
    function = clwhy_dlsym_((void*)0 /* RTLD_DEFAULT */, name);
    if (!function) {
      clwhy_dlerror_();
      function = (void*)cache;
    }
    __atomic_store_n(cache, function, __ATOMIC_RELAXED);
  }
  return function == (void*)cache ? (void*)0 : function;
}

/* The name is copied, up to 1,024 bytes. */
static __inline__ void clwhy_range_begin(const char* name) {
  static void* cache;
  void* function = clwhy_range_function_(&cache, "clwhy_range_begin_v1");
  if (function) (__extension__(void (*)(const char*)) function)(name);
}

/* Ends the calling thread's innermost range. */
static __inline__ void clwhy_range_end(void) {
  static void* cache;
  void* function = clwhy_range_function_(&cache, "clwhy_range_end_v1");
  if (function) (__extension__(void (*)(void)) function)();
}

#elif defined(_WIN64) && !defined(CLWHY_NO_RANGES)

/* As <windows.h> declares them, whichever of the two comes first. */
#ifdef __cplusplus
extern "C" {
#endif
struct HINSTANCE__;
__declspec(dllimport) struct HINSTANCE__* __stdcall GetModuleHandleA(const char* name);
__declspec(dllimport) long long(__stdcall* __stdcall GetProcAddress(struct HINSTANCE__* library,
                                                                    const char* name))();
#ifdef __cplusplus
}
#endif

typedef void (*clwhy_function_)(void);
static __inline void clwhy_no_range_(void) {}

/* Looks the recorder's function up once. `cache` then holds it, or clwhy_no_range_. */
static __inline clwhy_function_ clwhy_range_function_(clwhy_function_ volatile* cache,
                                                      const char* name) {
  clwhy_function_ function = *cache;
  if (!function) {
    struct HINSTANCE__* recorder = GetModuleHandleA("clwhy-recorder.dll");
    if (recorder) function = (clwhy_function_)GetProcAddress(recorder, name);
    *cache = function = function ? function : clwhy_no_range_;
  }
  return function;
}

static __inline void clwhy_range_begin(const char* name) {
  static clwhy_function_ volatile cache;
  clwhy_function_ function = clwhy_range_function_(&cache, "clwhy_range_begin_v1");
  if (function != clwhy_no_range_) ((void (*)(const char*))function)(name);
}

static __inline void clwhy_range_end(void) {
  static clwhy_function_ volatile cache;
  clwhy_range_function_(&cache, "clwhy_range_end_v1")();
}

#else

#define clwhy_range_begin(name) ((void)(name))
#define clwhy_range_end() ((void)0)

#endif

#ifdef __cplusplus
namespace clwhy {

class Phase {
 public:
  explicit Phase(const char* name) { clwhy_range_begin(name); }
  ~Phase() { clwhy_range_end(); }
  Phase(const Phase&) = delete;
  Phase& operator=(const Phase&) = delete;
};

}  // namespace clwhy
#endif

#endif
