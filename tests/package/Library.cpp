// Built twice, as two shared libraries.

#include <framework/cont/CurrentDevice.h>

void SET_DEVICE(const char* selector) {
  framework::cont::SetDevice(selector);
}
std::string GET_DEVICE() {
  return framework::cont::CurrentDevice().ToString();
}
