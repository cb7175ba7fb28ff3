#include "base/options.h"

namespace ijen {

Options options;

}  // namespace ijen
