#include <iostream>

void SetInOne(const char* selector);
std::string GetInTwo();

int main() {
  SetInOne("serial");
  std::cout << GetInTwo() << '\n';
}
