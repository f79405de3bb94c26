import java.nio.FloatBuffer;
import java.util.List;
import org.lwjgl.BufferUtils;
import org.lwjgl.PointerBuffer;
import org.lwjgl.opencl.*;

/** An LWJGL program for test_clients.py. */
public class Twice {
  public static void main(String[] arguments) throws Exception {
    CL.create();
    CLPlatform platform = CLPlatform.getPlatforms().get(0);
    List<CLDevice> devices = platform.getDevices(CL10.CL_DEVICE_TYPE_ALL);
    CLContext context = CLContext.create(platform, devices, null);
    CLCommandQueue queue = CL10.clCreateCommandQueue(context, devices.get(0), 0, null);
    CLProgram program = CL10.clCreateProgramWithSource(
        context, "kernel void twice(global float* x) { x[get_global_id(0)] *= 2; }", null);
    CL10.clBuildProgram(program, devices.get(0), "", null);
    CLKernel kernel = CL10.clCreateKernel(program, "twice", null);
    FloatBuffer values = BufferUtils.createFloatBuffer(1).put(0, 1);
    CLMem buffer = CL10.clCreateBuffer(context, CL10.CL_MEM_COPY_HOST_PTR, values, null);
    PointerBuffer size = BufferUtils.createPointerBuffer(1).put(0, 1);
    for (int i = 0; i < 20000; i++) kernel.setArg(0, buffer); // long enough to be compiled
    for (int i = 0; i < 5; i++) CL10.clEnqueueNDRangeKernel(queue, kernel, 1, null, size, null, null, null);
    CL10.clEnqueueReadBuffer(queue, buffer, CL10.CL_TRUE, 0, values, null, null);
    System.out.println(values.get(0));
    CL10.clReleaseContext(context);
    CL.destroy();
  }
}
