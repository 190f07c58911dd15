#include "injector/imports/imports.hpp"

#include "injector/imports/slots.hpp"

namespace whywait::imports {

void Redirector::apply() noexcept {
  if (applying_.exchange(true)) return;
  const LoaderCounts counts = loader_counts();
  if (counts.added != seen_.added) {
    wait_for_dlopen();
    if (counts.removed != seen_.removed) done_.clear();  // A new module may sit where an old one did.
    for_each_loaded([&](const dl_phdr_info& module) {
      if (module.dlpi_adds != counts.added) return false;  // Another dlopen has begun; the next call will do.
      seen_ = counts;
      if (done_.insert(module.dlpi_phdr).second) apply_to(module);
      return true;
    });
  }
  applying_ = false;
}

void Redirector::apply_to(const dl_phdr_info& module) const {
  if (segment_at(module, reinterpret_cast<std::uintptr_t>(&wait_for_dlopen)) != nullptr) return;
  for (const Import& import : imports_of(module)) {
    for (const auto& [symbol, replacement, wanted] : redirects_) {
      if (import.name != symbol) continue;
      const std::uintptr_t present = __atomic_load_n(import.slot, __ATOMIC_RELAXED);
      // An empty slot is a weak symbol that is absent, and the module must go on finding it so.
      if (present != 0 && (!wanted || wanted(module, present))) {
        redirect(module, import.slot, reinterpret_cast<std::uintptr_t>(replacement));
      }
    }
  }
}

}  // namespace whywait::imports
