"""Programs that others wrote, and what they need in order to run."""

import os
import re
import sys
from pathlib import Path

from support.harness import ROOT, check_program

OTHER_PYTHONS = os.environ.get("CLWHY_PYTHONS", "").split()
HERE = ROOT / "tests/clients"
LWJGL = Path("/usr/share/java/lwjgl.jar")
PROGRAMS = {
    "clpeak": ["clpeak", "--kernel-latency"],
    "clblast": ["clblast_test_xaxpy", "-q"],
    "ffmpeg": ["ffmpeg", "-v", "error", "-init_hw_device", "opencl=o:0.0", "-filter_hw_device", "o",
               "-f", "lavfi", "-i", "testsrc2=s=320x240:d=0.2", "-vf",
               "format=yuv420p,hwupload,avgblur_opencl=3,hwdownload,format=yuv420p",
               "-f", "md5", "-"],
    "pyopencl": [sys.executable, HERE / "twice.py"],
    "opencv": [sys.executable, HERE / "add_images.py"],
    "java": ["java", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-cp", LWJGL,
             "-Djava.library.path=/usr/lib/jni", HERE / "Twice.java"],
}


def without_measurements(output):
    labels = r"latency :|^Speed\.#|^Started:|^Stopped:|wall time:|gflops:|_PLATFORM:"
    return re.sub(f"(?m)({labels}).*", r"\1", output)


def environment_for(clwhy):
    environment = {"OPENCV_OPENCL_DEVICE": ":CPU:0",
                   "OPENCL_LAYERS": str(check_program("libloading_neighbour.so"))}
    # Intel's runtime vanishes from a program that has loaded the system's older TBB.
    vendor = Path(clwhy.env["OCL_ICD_VENDORS"])
    driver = Path(vendor.read_text().strip()) if vendor.suffix == ".icd" else vendor
    if driver.is_absolute() and (own := driver.with_name("libtbb.so.12")).exists():
        environment["LD_PRELOAD"] = str(own)
    return environment
