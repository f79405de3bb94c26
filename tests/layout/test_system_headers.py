"""Only the files for one system include that system's headers."""

import re

from support.harness import ROOT

PER_SYSTEM = [ROOT / "src" / module / system for system in ("linux", "windows")
              for module in ("os", "record/recorder", "record/collect")]
# The launch library is built without src/os, and keeps what differs in one file.
PER_SYSTEM_FILES = [ROOT / "src/launch/system.cpp"]
# Every header of the C++ library is one word. The others belong to libraries or the compiler.
PORTABLE = re.compile(
    r"[a-z_]+|(CL|CLI|clang|clwhy|elfutils|fmt|llvm|nlohmann|protozero|viewer)/.*"
    r"|(cxxabi|dwarf|gelf|sqlite3|unwind|xxhash|zip|zlib|zstd)\.h")


def includes(path, pattern):
    """Leaves out raw strings, which hold the C of reproducers."""
    code = re.sub(r'R"(\w*)\(.*?\)\1"', "", path.read_text(), flags=re.DOTALL)
    return re.findall(rf"^\s*#\s*include\s*{pattern}", code, re.MULTILINE)


def sources(folder):
    return [path for path in (ROOT / folder).rglob("*") if path.suffix in (".cpp", ".hpp", ".h")]


def test_portable_files_include_no_system_header():
    found = [f"{path.relative_to(ROOT)}: {header}"
             for path in sources("src") + sources("include")
             if not any(folder in path.parents for folder in PER_SYSTEM)
             if path not in PER_SYSTEM_FILES
             for header in includes(path, "<(.*)>") + includes(path, '"(os/linux/.*)"')
             if not PORTABLE.fullmatch(header)]
    assert not found, "\n".join(found)
