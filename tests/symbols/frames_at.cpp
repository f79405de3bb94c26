// frames-at MODULE BUILD_ID_IN_HEX [SYSROOT...]: for each return address on standard input, prints
// a line of frames, each as FUNCTION|FILE|LINE and a tab. Files of another build go to stderr.
#include <iostream>

#include "symbols/resolver.hpp"

int main(int argc, char** argv) {
  if (argc < 3) return 2;
  clwhy::symbols::ModuleName module{argv[1]};
  for (const char* hex = argv[2]; hex[0] && hex[1]; hex += 2)
    module.build_id += static_cast<char>(std::stoi(std::string(hex, 2), nullptr, 16));
  clwhy::symbols::Resolver resolver({argv + 3, argv + argc});
  for (uint64_t address = 0; std::cin >> address; std::cout << '\n')
    for (const auto& frame : resolver.frames_at(module, address))
      std::cout << frame.function << '|' << frame.file << '|' << frame.line << '\t';
  for (const auto& missing : resolver.missing()) std::cerr << missing.other_build << '\n';
}
