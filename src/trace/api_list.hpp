// Every entry point that clwhy knows, listed once. The recorder derives what to store from a
// signature, and the model, the replayer and the reports derive what was stored.
//
// An entry's position is its id in traces: append, never reorder or remove.
//
// A signature is `name:type` for each parameter, then `->type` unless the call returns a status:
//   platform device context queue mem sampler program kernel event cmdbuf   a handle
//   int flags bool ptr fn   a number or an address, stored as it is
//   str props format desc   a C string, a zero-ended property list, cl_image_format, cl_image_desc
//   T[n]                    an array of handles, `size`, `ptr`, `u32` or `bytes`; n is the name of
//                           the parameter that counts it, or a literal
//   blob                    sources, binaries or IL, stored as blobs
//   >T, >T[n]               filled in by the call; `>info[n]` is a query's answer of n bytes at
//   most err                     errcode_ret
//   ...                     further parameters that differ between revisions of an extension
// The model finds a transfer's parts by their names: src, dst, src_origin, size, region and so on.
#pragma once

#define CLWHY_WAITS "count:int waits:event[count] event:>event"
#define CLWHY_QUERY "name:int size:int value:>info[size] size_ret:>size"
#define CLWHY_MEMS "queue:queue mem_count:int mems:mem[mem_count] "
#define CLWHY_NOTIFY "notify:fn user_data:ptr"
#define CLWHY_DEVICES "device_count:int devices:device[device_count] "
#define CLWHY_RANGE "dims:int offset:size[dims] global:size[dims] local:size[dims] "
#define CLWHY_FILL "pattern:bytes[pattern_size] pattern_size:int "
#define CLWHY_SUB_GROUP                                                                   \
  "kernel:kernel device:device name:int input_size:int input:bytes[input_size] size:int " \
  "value:>info[size] size_ret:>size"
#define CLWHY_GL_TEXTURE \
  "context:context flags:flags target:int level:int texture:int err:err ->mem"
#define CLWHY_SUGGESTION \
  "queue:queue kernel:kernel dims:int offset:size[dims] global:size[dims] suggested:ptr"
#define CLWHY_USM "properties:props size:int alignment:int err:err ->ptr"

// clang-format off
// Entry points that loaders export and layers see, as X(name, action, signature).
#define CLWHY_CORE_API(X) \
  X(clGetPlatformIDs, query, "capacity:int platforms:>platform[capacity] found:>u32") \
  X(clGetPlatformInfo, query, "platform:platform " CLWHY_QUERY) \
  X(clGetDeviceIDs, query, "platform:platform type:flags capacity:int devices:>device[capacity] found:>u32") \
  X(clGetDeviceInfo, query, "device:device " CLWHY_QUERY) \
  X(clCreateSubDevices, create, "device:device properties:props capacity:int devices:>device[capacity] found:>u32") \
  X(clRetainDevice, retain, "device:device") \
  X(clReleaseDevice, release, "device:device") \
  X(clGetDeviceAndHostTimer, query, "device:device device_time:>u64 host_time:>u64") \
  X(clGetHostTimer, query, "device:device host_time:>u64") \
  X(clCreateContext, create, "properties:props " CLWHY_DEVICES CLWHY_NOTIFY " err:err ->context") \
  X(clCreateContextFromType, create, "properties:props type:flags " CLWHY_NOTIFY " err:err ->context") \
  X(clRetainContext, retain, "context:context") \
  X(clReleaseContext, release, "context:context") \
  X(clGetContextInfo, query, "context:context " CLWHY_QUERY) \
  X(clSetContextDestructorCallback, other, "context:context " CLWHY_NOTIFY) \
  X(clCreateCommandQueue, create, "context:context device:device flags:flags err:err ->queue") \
  X(clCreateCommandQueueWithProperties, create, "context:context device:device properties:props err:err ->queue") \
  X(clRetainCommandQueue, retain, "queue:queue") \
  X(clReleaseCommandQueue, release, "queue:queue") \
  X(clGetCommandQueueInfo, query, "queue:queue " CLWHY_QUERY) \
  X(clSetCommandQueueProperty, other, "queue:queue flags:flags enable:bool old_flags:>u64") \
  X(clSetDefaultDeviceCommandQueue, other, "context:context device:device queue:queue") \
  X(clCreateBuffer, create, "context:context flags:flags size:int host:ptr err:err ->mem") \
  X(clCreateBufferWithProperties, create, "context:context properties:props flags:flags size:int host:ptr err:err ->mem") \
  X(clCreateSubBuffer, create, "parent:mem flags:flags type:int region:size[2] err:err ->mem") \
  X(clCreateImage, create, "context:context flags:flags format:format desc:desc host:ptr err:err ->mem") \
  X(clCreateImageWithProperties, create, "context:context properties:props flags:flags format:format desc:desc host:ptr err:err ->mem") \
  X(clCreateImage2D, create, "context:context flags:flags format:format width:int height:int row_pitch:int host:ptr err:err ->mem") \
  X(clCreateImage3D, create, "context:context flags:flags format:format width:int height:int depth:int row_pitch:int slice_pitch:int host:ptr err:err ->mem") \
  X(clCreatePipe, create, "context:context flags:flags packet_size:int packets:int properties:props err:err ->mem") \
  X(clRetainMemObject, retain, "mem:mem") \
  X(clReleaseMemObject, release, "mem:mem") \
  X(clGetSupportedImageFormats, query, "context:context flags:flags type:int capacity:int formats:ptr found:>u32") \
  X(clGetMemObjectInfo, query, "mem:mem " CLWHY_QUERY) \
  X(clGetImageInfo, query, "mem:mem " CLWHY_QUERY) \
  X(clGetPipeInfo, query, "mem:mem " CLWHY_QUERY) \
  X(clSetMemObjectDestructorCallback, other, "mem:mem " CLWHY_NOTIFY) \
  X(clSVMAlloc, allocate, "context:context flags:flags size:int alignment:int ->ptr") \
  X(clSVMFree, free, "context:context pointer:ptr ->void") \
  X(clCreateSampler, create, "context:context normalized:bool addressing:int filter:int err:err ->sampler") \
  X(clCreateSamplerWithProperties, create, "context:context properties:props err:err ->sampler") \
  X(clRetainSampler, retain, "sampler:sampler") \
  X(clReleaseSampler, release, "sampler:sampler") \
  X(clGetSamplerInfo, query, "sampler:sampler " CLWHY_QUERY) \
  X(clCreateProgramWithSource, create, "context:context count:int code:blob lengths:ptr err:err ->program") \
  X(clCreateProgramWithBinary, create, "context:context " CLWHY_DEVICES "lengths:size[device_count] code:blob statuses:ptr err:err ->program") \
  X(clCreateProgramWithBuiltInKernels, create, "context:context " CLWHY_DEVICES "names:str err:err ->program") \
  X(clCreateProgramWithIL, create, "context:context code:blob length:int err:err ->program") \
  X(clRetainProgram, retain, "program:program") \
  X(clReleaseProgram, release, "program:program") \
  X(clBuildProgram, build, "program:program " CLWHY_DEVICES "options:str " CLWHY_NOTIFY) \
  X(clCompileProgram, build, "program:program " CLWHY_DEVICES "options:str header_count:int headers:program[header_count] header_names:blob " CLWHY_NOTIFY) \
  X(clLinkProgram, build, "context:context " CLWHY_DEVICES "options:str input_count:int inputs:program[input_count] " CLWHY_NOTIFY " err:err ->program") \
  X(clSetProgramReleaseCallback, other, "program:program " CLWHY_NOTIFY) \
  X(clSetProgramSpecializationConstant, other, "program:program id:int size:int value:bytes[size]") \
  X(clUnloadCompiler, other, "") \
  X(clUnloadPlatformCompiler, other, "platform:platform") \
  X(clGetProgramInfo, query, "program:program " CLWHY_QUERY) \
  X(clGetProgramBuildInfo, query, "program:program device:device " CLWHY_QUERY) \
  X(clCreateKernel, create, "program:program name:str err:err ->kernel") \
  X(clCreateKernelsInProgram, create, "program:program capacity:int kernels:>kernel[capacity] found:>u32") \
  X(clCloneKernel, create, "kernel:kernel err:err ->kernel") \
  X(clRetainKernel, retain, "kernel:kernel") \
  X(clReleaseKernel, release, "kernel:kernel") \
  X(clSetKernelArg, set_argument, "kernel:kernel index:int size:int value:bytes[size]") \
  X(clSetKernelArgSVMPointer, set_argument, "kernel:kernel index:int pointer:ptr") \
  X(clSetKernelExecInfo, other, "kernel:kernel name:int size:int value:bytes[size]") \
  X(clGetKernelInfo, query, "kernel:kernel " CLWHY_QUERY) \
  X(clGetKernelArgInfo, query, "kernel:kernel index:int " CLWHY_QUERY) \
  X(clGetKernelWorkGroupInfo, query, "kernel:kernel device:device " CLWHY_QUERY) \
  X(clGetKernelSubGroupInfo, query, CLWHY_SUB_GROUP) \
  X(clWaitForEvents, wait, "count:int waits:event[count]") \
  X(clGetEventInfo, query, "event:event " CLWHY_QUERY) \
  X(clCreateUserEvent, create, "context:context err:err ->event") \
  X(clRetainEvent, retain, "event:event") \
  X(clReleaseEvent, release, "event:event") \
  X(clSetUserEventStatus, other, "event:event status:int") \
  X(clSetEventCallback, other, "event:event status:int " CLWHY_NOTIFY) \
  X(clGetEventProfilingInfo, query, "event:event " CLWHY_QUERY) \
  X(clFlush, flush, "queue:queue") \
  X(clFinish, wait, "queue:queue") \
  X(clEnqueueReadBuffer, read, "queue:queue src:mem blocking:bool src_offset:int size:int dst:ptr " CLWHY_WAITS) \
  X(clEnqueueReadBufferRect, read, "queue:queue src:mem blocking:bool src_origin:size[3] dst_origin:size[3] region:size[3] src_row_pitch:int src_slice_pitch:int dst_row_pitch:int dst_slice_pitch:int dst:ptr " CLWHY_WAITS) \
  X(clEnqueueWriteBuffer, write, "queue:queue dst:mem blocking:bool dst_offset:int size:int src:ptr " CLWHY_WAITS) \
  X(clEnqueueWriteBufferRect, write, "queue:queue dst:mem blocking:bool dst_origin:size[3] src_origin:size[3] region:size[3] dst_row_pitch:int dst_slice_pitch:int src_row_pitch:int src_slice_pitch:int src:ptr " CLWHY_WAITS) \
  X(clEnqueueFillBuffer, fill, "queue:queue dst:mem " CLWHY_FILL "dst_offset:int size:int " CLWHY_WAITS) \
  X(clEnqueueCopyBuffer, copy, "queue:queue src:mem dst:mem src_offset:int dst_offset:int size:int " CLWHY_WAITS) \
  X(clEnqueueCopyBufferRect, copy, "queue:queue src:mem dst:mem src_origin:size[3] dst_origin:size[3] region:size[3] src_row_pitch:int src_slice_pitch:int dst_row_pitch:int dst_slice_pitch:int " CLWHY_WAITS) \
  X(clEnqueueReadImage, read, "queue:queue src:mem blocking:bool src_origin:size[3] region:size[3] dst_row_pitch:int dst_slice_pitch:int dst:ptr " CLWHY_WAITS) \
  X(clEnqueueWriteImage, write, "queue:queue dst:mem blocking:bool dst_origin:size[3] region:size[3] src_row_pitch:int src_slice_pitch:int src:ptr " CLWHY_WAITS) \
  X(clEnqueueFillImage, fill, "queue:queue dst:mem color:bytes[16] dst_origin:size[3] region:size[3] " CLWHY_WAITS) \
  X(clEnqueueCopyImage, copy, "queue:queue src:mem dst:mem src_origin:size[3] dst_origin:size[3] region:size[3] " CLWHY_WAITS) \
  X(clEnqueueCopyImageToBuffer, copy, "queue:queue src:mem dst:mem src_origin:size[3] region:size[3] dst_offset:int " CLWHY_WAITS) \
  X(clEnqueueCopyBufferToImage, copy, "queue:queue src:mem dst:mem src_offset:int dst_origin:size[3] region:size[3] " CLWHY_WAITS) \
  X(clEnqueueMapBuffer, map, "queue:queue src:mem blocking:bool flags:flags src_offset:int size:int " CLWHY_WAITS " err:err ->ptr") \
  X(clEnqueueMapImage, map, "queue:queue src:mem blocking:bool flags:flags src_origin:size[3] region:size[3] row_pitch:>size slice_pitch:>size " CLWHY_WAITS " err:err ->ptr") \
  X(clEnqueueUnmapMemObject, unmap, "queue:queue dst:mem pointer:ptr " CLWHY_WAITS) \
  X(clEnqueueMigrateMemObjects, migrate, CLWHY_MEMS "flags:flags " CLWHY_WAITS) \
  X(clEnqueueNDRangeKernel, launch, "queue:queue kernel:kernel " CLWHY_RANGE CLWHY_WAITS) \
  X(clEnqueueTask, launch, "queue:queue kernel:kernel " CLWHY_WAITS) \
  X(clEnqueueNativeKernel, other_command, "queue:queue function:fn arguments:ptr size:int mem_count:int mems:mem[mem_count] locations:ptr " CLWHY_WAITS) \
  X(clEnqueueMarker, marker, "queue:queue event:>event") \
  X(clEnqueueMarkerWithWaitList, marker, "queue:queue " CLWHY_WAITS) \
  X(clEnqueueWaitForEvents, barrier, "queue:queue count:int waits:event[count]") \
  X(clEnqueueBarrier, barrier, "queue:queue") \
  X(clEnqueueBarrierWithWaitList, barrier, "queue:queue " CLWHY_WAITS) \
  X(clEnqueueSVMFree, other_command, "queue:queue pointer_count:int pointers:ptr[pointer_count] " CLWHY_NOTIFY " " CLWHY_WAITS) \
  X(clEnqueueSVMMemcpy, copy, "queue:queue blocking:bool dst:ptr src:ptr size:int " CLWHY_WAITS) \
  X(clEnqueueSVMMemFill, fill, "queue:queue dst:ptr " CLWHY_FILL "size:int " CLWHY_WAITS) \
  X(clEnqueueSVMMap, map, "queue:queue blocking:bool flags:flags src:ptr size:int " CLWHY_WAITS) \
  X(clEnqueueSVMUnmap, unmap, "queue:queue pointer:ptr " CLWHY_WAITS) \
  X(clEnqueueSVMMigrateMem, migrate, "queue:queue pointer_count:int pointers:ptr[pointer_count] sizes:size[pointer_count] flags:flags " CLWHY_WAITS) \
  X(clGetExtensionFunctionAddress, query, "name:str ->ptr") \
  X(clGetExtensionFunctionAddressForPlatform, query, "platform:platform name:str ->ptr") \
  X(clCreateFromGLBuffer, create, "context:context flags:flags buffer:int err:err ->mem") \
  X(clCreateFromGLTexture, create, CLWHY_GL_TEXTURE) \
  X(clCreateFromGLTexture2D, create, CLWHY_GL_TEXTURE) \
  X(clCreateFromGLTexture3D, create, CLWHY_GL_TEXTURE) \
  X(clCreateFromGLRenderbuffer, create, "context:context flags:flags renderbuffer:int err:err ->mem") \
  X(clGetGLObjectInfo, query, "mem:mem type:>u32 name:>u32") \
  X(clGetGLTextureInfo, query, "mem:mem " CLWHY_QUERY) \
  X(clEnqueueAcquireGLObjects, other_command, CLWHY_MEMS CLWHY_WAITS) \
  X(clEnqueueReleaseGLObjects, other_command, CLWHY_MEMS CLWHY_WAITS)

// Entry points that programs fetch by pointer, and OpenCL 3.1's, which few loaders have.
#define CLWHY_EXTENSION_API(X) \
  X(clCreateEventFromGLsyncKHR, create, "context:context sync:ptr err:err ->event") \
  X(clCreateFromEGLImageKHR, create, "context:context display:ptr image:ptr flags:flags properties:props err:err ->mem") \
  X(clCreateEventFromEGLSyncKHR, create, "context:context sync:ptr display:ptr err:err ->event") \
  X(clEnqueueAcquireEGLObjectsKHR, other_command, CLWHY_MEMS CLWHY_WAITS) \
  X(clEnqueueReleaseEGLObjectsKHR, other_command, CLWHY_MEMS CLWHY_WAITS) \
  X(clCreateCommandQueueWithPropertiesKHR, create, "context:context device:device properties:props err:err ->queue") \
  X(clCreateProgramWithILKHR, create, "context:context code:blob length:int err:err ->program") \
  X(clGetKernelSubGroupInfoKHR, query, CLWHY_SUB_GROUP) \
  X(clCreateBufferWithPropertiesINTEL, create, "context:context properties:props flags:flags size:int host:ptr err:err ->mem") \
  X(clImportMemoryARM, create, "context:context flags:flags properties:props memory:ptr size:int err:err ->mem") \
  X(clEnqueueAcquireExternalMemObjectsKHR, other_command, CLWHY_MEMS CLWHY_WAITS) \
  X(clEnqueueReleaseExternalMemObjectsKHR, other_command, CLWHY_MEMS CLWHY_WAITS) \
  X(clEnqueueWaitSemaphoresKHR, other_command, "queue:queue semaphore_count:int semaphores:ptr[semaphore_count] payloads:ptr " CLWHY_WAITS) \
  X(clEnqueueSignalSemaphoresKHR, other_command, "queue:queue semaphore_count:int semaphores:ptr[semaphore_count] payloads:ptr " CLWHY_WAITS) \
  X(clHostMemAllocINTEL, allocate, "context:context " CLWHY_USM) \
  X(clDeviceMemAllocINTEL, allocate, "context:context device:device " CLWHY_USM) \
  X(clSharedMemAllocINTEL, allocate, "context:context device:device " CLWHY_USM) \
  X(clMemFreeINTEL, free, "context:context pointer:ptr") \
  X(clMemBlockingFreeINTEL, free, "context:context pointer:ptr") \
  X(clGetMemAllocInfoINTEL, query, "context:context pointer:ptr " CLWHY_QUERY) \
  X(clSetKernelArgMemPointerINTEL, set_argument, "kernel:kernel index:int pointer:ptr") \
  X(clEnqueueMemFillINTEL, fill, "queue:queue dst:ptr " CLWHY_FILL "size:int " CLWHY_WAITS) \
  X(clEnqueueMemsetINTEL, fill, "queue:queue dst:ptr value:int size:int " CLWHY_WAITS) \
  X(clEnqueueMemcpyINTEL, copy, "queue:queue blocking:bool dst:ptr src:ptr size:int " CLWHY_WAITS) \
  X(clEnqueueMemAdviseINTEL, other_command, "queue:queue pointer:ptr size:int advice:int " CLWHY_WAITS) \
  X(clEnqueueMigrateMemINTEL, migrate, "queue:queue pointer:ptr size:int flags:flags " CLWHY_WAITS) \
  X(clCreateCommandBufferKHR, create, "queue_count:int queues:queue[queue_count] properties:props err:err ->cmdbuf") \
  X(clFinalizeCommandBufferKHR, other, "buffer:cmdbuf") \
  X(clRetainCommandBufferKHR, retain, "buffer:cmdbuf") \
  X(clReleaseCommandBufferKHR, release, "buffer:cmdbuf") \
  X(clGetCommandBufferInfoKHR, query, "buffer:cmdbuf " CLWHY_QUERY) \
  X(clEnqueueCommandBufferKHR, other_command, "queue_count:int queues:queue[queue_count] buffer:cmdbuf " CLWHY_WAITS) \
  X(clCommandNDRangeKernelKHR, other, "buffer:cmdbuf queue:queue properties:props kernel:kernel " CLWHY_RANGE "point_count:int points:u32[point_count] point:>u32 mutable:ptr") \
  X(clCommandBarrierWithWaitListKHR, other, "buffer:cmdbuf queue:queue ...") \
  X(clCommandCopyBufferKHR, other, "buffer:cmdbuf queue:queue ...") \
  X(clCommandCopyBufferRectKHR, other, "buffer:cmdbuf queue:queue ...") \
  X(clCommandCopyBufferToImageKHR, other, "buffer:cmdbuf queue:queue ...") \
  X(clCommandCopyImageKHR, other, "buffer:cmdbuf queue:queue ...") \
  X(clCommandCopyImageToBufferKHR, other, "buffer:cmdbuf queue:queue ...") \
  X(clCommandFillBufferKHR, other, "buffer:cmdbuf queue:queue ...") \
  X(clCommandFillImageKHR, other, "buffer:cmdbuf queue:queue ...") \
  X(clGetKernelSuggestedLocalWorkSize, query, CLWHY_SUGGESTION) \
  X(clGetKernelSuggestedLocalWorkSizeKHR, query, CLWHY_SUGGESTION) \
  X(clSetKernelArgDevicePointerEXT, set_argument, "kernel:kernel index:int pointer:ptr") \
  X(clSVMAllocWithPropertiesKHR, allocate, "context:context properties:props type:int size:int err:err ->ptr") \
  X(clSVMFreeWithPropertiesKHR, free, "context:context properties:props flags:flags pointer:ptr")

// Extension functions that are a core function under another name, and are recorded as that one.
#define CLWHY_ALIASES(X) \
  X(clSVMAllocARM, clSVMAlloc) \
  X(clSVMFreeARM, clSVMFree) \
  X(clEnqueueSVMFreeARM, clEnqueueSVMFree) \
  X(clEnqueueSVMMemcpyARM, clEnqueueSVMMemcpy) \
  X(clEnqueueSVMMemFillARM, clEnqueueSVMMemFill) \
  X(clEnqueueSVMMapARM, clEnqueueSVMMap) \
  X(clEnqueueSVMUnmapARM, clEnqueueSVMUnmap) \
  X(clSetKernelArgSVMPointerARM, clSetKernelArgSVMPointer) \
  X(clEnqueueMigrateMemObjectEXT, clEnqueueMigrateMemObjects)
// clang-format on

#define CLWHY_API(X) CLWHY_CORE_API(X) CLWHY_EXTENSION_API(X)
