"""An OpenCV program for test_clients.py."""

import hashlib

import cv2
import numpy

image = cv2.UMat(numpy.arange(64 * 64, dtype=numpy.uint8).reshape(64, 64))
for _ in range(3):
    image = cv2.add(image, image)
print(cv2.ocl.useOpenCL(), hashlib.sha256(image.get().tobytes()).hexdigest())
