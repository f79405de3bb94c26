SUMMARY = "Records OpenCL programs, to explain their slow and failing calls"
DESCRIPTION = "The launcher and the recorder of clwhy. Their traces are read on a desktop."
HOMEPAGE = "file://${CLWHY_CHECKOUT}/README.md"
SECTION = "devel"
LICENSE = "MIT"
LIC_FILES_CHKSUM = "file://LICENSE;md5=08e42660c80d96bcf9464f37d5744373"

DEPENDS += "opencl-headers xxhash"

SRC_URI = "git://${CLWHY_CHECKOUT};protocol=file;branch=main"
SRCREV = "${AUTOREV}"

S = "${WORKDIR}/git"

inherit cmake

EXTRA_OECMAKE += "-DCLWHY_BOARD=ON -DCLWHY_LAUNCH=OFF"
