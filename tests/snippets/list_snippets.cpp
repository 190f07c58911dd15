// Prints, as JSON, every piece of code that a snippet can be made of.
#include <rapidjson/ostreamwrapper.h>
#include <rapidjson/writer.h>

#include <iostream>
#include <set>

#include "analyzer/analysis/snippet/recipes.hpp"
#include "analyzer/analysis/snippet/snippet.hpp"

namespace {

using namespace whywait;
using namespace whywait::analysis;
using model::Dialect;
using model::Library;

constexpr std::array<const char*, model::kDialects> kDialectNames{"runtime", "driver", "pytorch", "cupy",
                                                                  "jax",     "numba",  "triton",  "python"};

std::vector<Library> libraries_of(Dialect dialect) {
  if (is_python(dialect)) return {Library::None, Library::SizedByData, Library::ProcessGroup};
  return {Library::None, Library::Cublas, Library::Thrust, Library::Math, Library::Nccl, Library::Mpi, Library::Other};
}

/// The ways in which the verbs fill in a recipe.
std::vector<Change> variants_of(Recipe recipe, Caller caller) {
  Change change{.recipe = recipe, .caller = caller, .event = "event", .number = -1};
  std::vector<Change> variants;
  const auto add = [&](std::string_view stream) { variants.emplace_back(change).stream = stream; };
  switch (recipe) {
    case Recipe::NewStream: add("side"); break;
    case Recipe::UseStream: add("stream"); break;
    case Recipe::NonBlocking: add(kOwnStream); break;
    case Recipe::LowerPriority: change.number = 0; [[fallthrough]];
    case Recipe::RaisePriority:
      add(kOwnStream);
      change.blocking = true;
      add(kOwnStream);
      break;
    case Recipe::Workers:
    case Recipe::MultiplyWorkers:
    case Recipe::NewLanes:
    case Recipe::Chunks:
      change.number = 4;
      add(kOwnStream);
      break;
    case Recipe::SwapEvents:
      change.event = "events";
      add(kOwnStream);
      break;
    case Recipe::SecondBuffer:
      change.event = "inputs";
      add(kOwnStream);
      break;
    case Recipe::IssueUpload:
    case Recipe::IssueDownload:
      add("side");
      change.doubled = true;
      change.event = "inputs";
      [[fallthrough]];
    default:
      for (const std::string_view stream : {kOwnStream, kLegacyStream, std::string_view("side")}) add(stream);
  }
  return variants;
}

const char* direction_of(Recipe recipe) {
  switch (recipe) {
    case Recipe::IssueUpload:
    case Recipe::UnblockUpload:
    case Recipe::UploadFromKept:
    case Recipe::MergeUploads: return "up";
    case Recipe::IssueDownload:
    case Recipe::PinnedDownload:
    case Recipe::PinnedDownloadAsync:
    case Recipe::UnblockDownload:
    case Recipe::MergeDownloads: return "down";
    default: return "";
  }
}

}  // namespace

int main() {
  rapidjson::OStreamWrapper out(std::cout);
  rapidjson::Writer json(out);
  json.StartArray();
  for (std::size_t dialect = 0; dialect < model::kDialects; ++dialect) {
    std::set<std::pair<std::string, std::string>> listed;
    for (const Library library : libraries_of(static_cast<Dialect>(dialect))) {
      const Caller caller{static_cast<Dialect>(dialect), library};
      // Those before it are for the shell.
      for (auto index = static_cast<std::size_t>(Recipe::NewStream); index < kRecipes; ++index) {
        const auto recipe = static_cast<Recipe>(index);
        if (recipe_text(recipe, caller) == nullptr) continue;
        for (const Change& change : variants_of(recipe, caller)) {
          const std::string code = change_code(change, "app:1");
          if (code.empty() || !listed.emplace(code, direction_of(recipe)).second) continue;
          json.StartObject();
          for (const auto& [key, value] : {std::pair("dialect", kDialectNames[dialect]),
                                           std::pair("code", code.c_str()), std::pair("moves", direction_of(recipe))}) {
            json.Key(key);
            json.String(value);
          }
          json.EndObject();
        }
      }
    }
  }
  json.EndArray();
}
