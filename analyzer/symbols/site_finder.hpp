#pragma once

#include <map>
#include <tuple>

#include "analyzer/model/process.hpp"
#include "analyzer/symbols/owners.hpp"

namespace whywait::symbols {

/// Picks the user's frame and the library's out of resolved stacks.
class SiteFinder {
 public:
  SiteFinder(model::Process& process, const std::vector<std::string>& sources);

  /// Also marks the user's frames.
  model::Site site_of(model::Stack& stack);

  /// The `sources` that no frame so far belonged to.
  std::vector<std::string> unused_sources() const;

 private:
  struct Source {
    std::string given;
    std::string path;  // A package as "a/b", or an absolute directory.
    bool used = false;
  };

  Owner owner_of(const model::Frame& frame);
  Owner classify(const model::Frame& frame);
  bool is_source(std::string_view path);
  std::vector<Owner> owners_of(const model::Stack& stack);
  bool is_telling(const model::Stack& stack, std::size_t at) const;
  std::size_t user_frame(const model::Stack& stack, const std::vector<Owner>& owners) const;
  model::Frame for_display(model::Frame frame);

  model::Process& process_;
  bool script_has_no_file_;
  std::vector<Source> sources_;
  std::string torch_directory_;  // Where PyTorch is, if not in site-packages.
  std::map<std::tuple<model::FrameKind, model::Index, model::StringId, model::StringId>, Owner> owners_;
};

}  // namespace whywait::symbols
