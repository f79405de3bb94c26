# nooelint: oelint.var.mandatoryvar.HOMEPAGE, oelint.var.suggestedvar.BUGTRACKER, oelint.var.bbclassextend
# The project has no web address, and only its target build is of use.
SUMMARY = "Records OpenCL programs, to explain their slow and failing calls"
DESCRIPTION = "The launcher and the recorder of clwhy. Their traces are read on a desktop."
SECTION = "devel"
LICENSE = "MIT"
LIC_FILES_CHKSUM = "file://LICENSE;md5=08e42660c80d96bcf9464f37d5744373"

CVE_PRODUCT = "clwhy"

DEPENDS += "opencl-headers xxhash"

SRC_URI = ""

inherit cmake externalsrc

# The checkout that this layer is part of.
EXTERNALSRC := "${@os.path.normpath('${THISDIR}/../../../..')}"

EXTRA_OECMAKE += "-DCLWHY_BOARD=ON -DCLWHY_LAUNCH=OFF"
