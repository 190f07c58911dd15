#include "analyzer/import/kineto/origin.hpp"

#include "analyzer/import/foreign_files.hpp"

namespace whywait::import::kineto {

Category category_of(const Record& event) {
  // The capitalised names are those of PyTorch before 1.12.
  static constexpr std::pair<std::string_view, Category> kCategories[] = {
      {"cpu_op", Category::Operator},   {"cuda_runtime", Category::Call},
      {"kernel", Category::Kernel},     {"python_function", Category::Python},
      {"cuda_driver", Category::Call},  {"gpu_memcpy", Category::Copy},
      {"gpu_memset", Category::Memset}, {"cuda_sync", Category::Sync},
      {"cuda_event", Category::Sync},   {"user_annotation", Category::Range},
      {"overhead", Category::Overhead}, {"Kernel", Category::Kernel},
      {"Memcpy", Category::Copy},       {"Memset", Category::Memset},
      {"Runtime", Category::Call},      {"Operator", Category::Operator},
  };
  if (event.phase != std::string_view("X")) return Category::Ignored;
  for (const auto& [text, category] : kCategories) {
    if (text == event.category) return category;
  }
  return Category::Ignored;
}

void Origin::see(const Record& event) {
  if (known_) return;
  known_ = category_of(event) != Category::Ignored;
  if (event.phase != "X") return;
  // Every export of ours begins with its verdict.
  if (event.category == "report") {
    throw NotATrace(NotATrace::Kind::Unrelated,
                    "is whywait's own Perfetto export; open it at ui.perfetto.dev, or give the trace that it was made "
                    "from");
  }
  if (event.category == "Op") {
    throw NotATrace(NotATrace::Kind::Profile,
                    "is a TensorFlow timeline, which has no CUDA calls; record the program with whywait run");
  }
}

void Origin::require_kineto(const Record& header) const {
  if (known_ || header[Field::HasDevices]) return;
  if (header[Field::HasHighResolutionTicks]) throw xla_profile("JSON");
  if (header[Field::HasSchema]) return;
  throw NotATrace(NotATrace::Kind::Unrelated,
                  "is in Chrome's trace format, but not from torch.profiler; record with whywait run, or with "
                  "torch.profiler.profile");
}

}  // namespace whywait::import::kineto
