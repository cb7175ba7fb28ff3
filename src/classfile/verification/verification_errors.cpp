#include "base/text.h"
#include "classfile/verification/method_checker.h"

namespace ijen::verification {

std::string MethodChecker::method_name() const {
  return concat(file_.name(), '.', file_.utf8(method_->name), file_.utf8(method_->descriptor));
}

bool MethodChecker::reject(std::string_view message, std::string_view reason) {
  if (failed()) return false;
  failed_ = true;
  uint8_t opcode = code_.bytes()[bci_];
  std::string_view mnemonic = opcode < kBytecodeCount ? kBytecodes[opcode].name : "<illegal>";
  if (mnemonic.ends_with('_')) mnemonic.remove_suffix(1);
  error_ = {"java/lang/VerifyError", concat(message, "\nException Details:\n  Location:\n    ", method_name(), " @",
                                            bci_, ": ", mnemonic, '\n')};
  if (!reason.empty()) error_.message += concat("  Reason:\n    ", reason, '\n');
  return false;
}

bool MethodChecker::reject_with_number(std::string_view message, int number) {
  return reject(concat(message, ' ', number));
}

bool MethodChecker::reject_format(std::string_view message) {
  if (failed()) return false;
  failed_ = true;
  error_ = {"java/lang/ClassFormatError", concat(message, " in method '", method_name(), '\'')};
  return false;
}

bool MethodChecker::reject_type(std::string_view message, Type found, Type wanted) {
  return reject(message, concat("Type ", types_.describe(found), " is not assignable to ", types_.describe(wanted)));
}

}  // namespace ijen::verification
