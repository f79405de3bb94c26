// Paths and folders, without <filesystem>, which is large for a board.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace clwhy::collect {

std::string real_path(const std::string& path);  // empty if there is no such file
std::string folder_of(const std::string& path);
std::string name_of(const std::string& path);
bool is_regular_file(const std::string& path);
bool is_folder(const std::string& path);
// The paths of a folder's entries, sorted.
std::vector<std::string> list_folder(const std::string& folder);
// The parts between any of the separators; empty ones too.
std::vector<std::string> split_at(std::string_view text, std::string_view separators);
std::string environment_value(const char* name, const char* otherwise = "");

}  // namespace clwhy::collect
