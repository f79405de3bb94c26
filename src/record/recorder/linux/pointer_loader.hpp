// On Pixel phones, libOpenCL-pixel.so exports no OpenCL function. A program asks its function
// `loadOpenCLPointer` for each, by name.
#pragma once

namespace clwhy::recorder {

inline constexpr char pointer_loader_name[] = "loadOpenCLPointer";

// A stand-in that hands out thunks, or `loader` itself if it is null or can get none.
void* wrap_pointer_loader(void* loader);

}  // namespace clwhy::recorder
