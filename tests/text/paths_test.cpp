#include "text/paths.hpp"

#include <gtest/gtest.h>

#include "text/words.hpp"

namespace clwhy::text {
namespace {

TEST(Paths, HaveOneFormForComparingAndOneForShowing) {
  const struct {
    const char *path, *folder, *uniform, *native;
  } cases[] = {{"", "", "", ""},
               {"./a/..", "", ".", "."},
               {"../a/./b//c", "", "../a/b/c", "../a/b/c"},
               {"../../../x/", "/a/b", "/x/", "/x/"},
               {"..", "/a/b", "/a/", "/a/"},
               {"/x", "/a", "/x", "/x"},
               {"odd\\name", "/a", "/a/odd\\name", "/a/odd\\name"},
               {"c:\\Work\\..\\..\\a.c", "/a", "/C:/a.c", "C:\\a.c"},
               {"..\\inc/a.h", "/C:/work/bin", "/C:/work/inc/a.h", "C:\\work\\inc\\a.h"},
               {"\\inc\\a.h", "D:\\work", "/D:/inc/a.h", "D:\\inc\\a.h"},
               {"C:\\build/D:/src/a.c", "", "/D:/src/a.c", "D:\\src\\a.c"},
               {"\\\\?\\C:\\a.c", "", "/C:/a.c", "C:\\a.c"},
               {"\\\\?\\UNC\\host\\share\\a.c", "", "/host/share/a.c", "\\\\host\\share\\a.c"},
               {"a.c", "\\\\host\\share", "/host/share/a.c", "\\\\host\\share\\a.c"}};
  for (const auto& it : cases) {
    EXPECT_EQ(uniform_path(it.path, it.folder), it.uniform);
    EXPECT_EQ(native_path(it.path, it.folder), it.native);
  }
}

TEST(Paths, ShortNamesComeFromEitherSystem) {
  for (const char* path : {"/home/a.c", "C:\\Work\\a.c", "..\\a.c", "/C:/x\\a.c", "\\\\host\\a.c"})
    EXPECT_EQ(base_name(path), "a.c");
  EXPECT_EQ(base_name("/home/odd\\a.c"), "odd\\a.c");
}

}  // namespace
}  // namespace clwhy::text
