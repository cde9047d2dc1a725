#include "base/utf8.h"

#include <boost/locale/utf.hpp>

namespace gpuvp {

std::string valid_utf8(std::string_view bytes) {
  namespace utf = boost::locale::utf;
  std::string text;
  text.reserve(bytes.size());
  for (const char *start = bytes.begin(), *end = start; start != bytes.end(); start = end) {
    if (utf::is_valid_codepoint(utf::utf_traits<char>::decode(end, bytes.end()))) {
      text.append(start, end);
    } else {
      text += "\ufffd";
      end = start + 1;
    }
  }
  return text;
}

}  // namespace gpuvp
