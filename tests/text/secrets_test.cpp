#include "text/secrets.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "text/words.hpp"

namespace clwhy::text {
namespace {

// Arguments are parted by `¦` here.
std::string masked_line(std::string line) {
  for (size_t at; (at = line.find("¦")) != std::string::npos;) line.replace(at, 2, 1, '\0');
  return join(masked(split(line, '\0')), "¦");
}

TEST(Secrets, AreMaskedInCommandLines) {
  const std::pair<const char*, const char*> cases[] = {
      {"app¦--token¦hunter2¦in.png", "app¦--token¦***¦in.png"},
      {"app¦--password=two words¦-n¦3", "app¦--password=***¦-n¦3"},
      {"app¦-apiKey¦-hunter2", "app¦-apiKey¦***"},
      {"env¦KEY=hunter2¦GPU_password=a b¦CL_AUTH=abcd¦app",
       "env¦KEY=***¦GPU_password=***¦CL_AUTH=***¦app"},
      {"app¦-H¦Authorization: Basic aGk=¦x", "app¦-H¦Authorization: ***¦x"},
      {"app¦--header=X-Api-Key: hunter2¦x", "app¦--header=X-Api-Key: ***¦x"},
      {"app¦https://ann:p@s/s@example.org/a", "app¦https://***@example.org/a"},
      {"app¦https://ann:1234@example.org/a", "app¦https://***@example.org/a"},
      {"app¦https://hunter2@example.org:80/a@b", "app¦https://***@example.org:80/a@b"},
      {"app¦http://example.org/?access_token=hunter2&n=1",
       "app¦http://example.org/?access_token=***&n=1"},
      {"app¦--db=ann:hunter2@example.org", "app¦--db=***@example.org"},
      {"curl¦-u¦ann:hunter2¦x", "curl¦-u¦ann:***¦x"},
      {"mysql¦-phunter2¦db", "mysql¦-p***¦db"},
      {"app¦ghp_0123456789abcdefghijklmnop", "app¦***"},
      {R"(app¦{"token": "a b", "n": 1})", R"(app¦{"token": *** "n": 1})"},
      {"sh¦-c¦TOKEN=hunter2 app --password 'a b' -n 3; next",
       "sh¦-c¦TOKEN=*** app --password *** -n 3; next"},
      {R"(sh¦-ec¦curl -H "Authorization: Bearer abcd" --secret="a\" b" x)",
       R"(sh¦-ec¦curl -H "Authorization: ***" --secret=*** x)"},
      {R"(sh¦-c¦sh -c "app --token \"a b\" x" y)", R"(sh¦-c¦sh -c "app --token *** x" y)"},
      {"sh¦-c¦app '--token' 'hunter2' x", "sh¦-c¦app '--token' *** x"}};
  for (const auto& [line, expected] : cases) {
    EXPECT_EQ(masked_line(line), expected);
    EXPECT_EQ(masked_line(expected), expected);
  }
}

TEST(Secrets, LeaveOrdinaryArgumentsAlone) {
  for (const char* line :
       {"app¦--max-tokens¦100¦--key-size=256¦--token-file¦t.txt¦-p¦0¦--passes¦2¦¦x",
        "app¦--monkey¦1¦--author=ann¦keys.cl¦token¦x¦--no-auth¦--fast",
        "app¦http://example.org:80/@ann¦ann@example.org:file¦0:1",
        "python3¦-u¦app.py¦hf_model_with_a_long_name.bin", "app¦--token"})
    EXPECT_EQ(masked_line(line), line);
}

TEST(Secrets, MaskingKeepsTheNumberOfArguments) {
  const std::string pieces[] = {"--token", "key", "=", ":",  "'",     "\"", "\\", " ",   "@",
                                "://",     "x",   "/", "-u", "mysql", "-p", "-c", {'\0'}};
  std::mt19937 random(1);
  for (int round = 0; round < 5000; round++) {
    std::string text;
    for (size_t left = random() % 12; left; left--) text += pieces[random() % std::size(pieces)];
    const std::string result = masked(text);
    ASSERT_EQ(std::count(result.begin(), result.end(), 0), std::count(text.begin(), text.end(), 0))
        << text;
  }
}

TEST(Secrets, OnlyKnownVariablesAreKept) {
  for (const char* entry : {"POCL_DEVICES=cpu", "OCL_ICD_VENDORS=/x", "GPU_MAX_HEAP_SIZE"})
    EXPECT_TRUE(is_known_variable(entry)) << entry;
  for (const char* entry : {"GPU_password=x", "CL_AUTH=x", "POCL_DEVICES_X=1", "POCL_=x", ""})
    EXPECT_FALSE(is_known_variable(entry)) << entry;
}

}  // namespace
}  // namespace clwhy::text
