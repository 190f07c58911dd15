#include "analyzer/symbols/python_owners.hpp"

#include "analyzer/model/words.hpp"
#include "analyzer/symbols/names.hpp"

namespace whywait::symbols {
namespace {

// Without those that are as likely to be a script's own name, such as test, profile, trace and code.
constexpr std::string_view kStandardModules =
    "__future__ _collections_abc _compression _py_abc _pydecimal _strptime _threading_local _weakrefset abc argparse "
    "ast base64 bisect bz2 calendar codecs configparser contextlib contextvars copy copyreg csv dataclasses datetime "
    "decimal difflib dis enum fnmatch fractions functools genericpath getpass gettext glob gzip hashlib heapq hmac "
    "inspect io ipaddress linecache locale lzma mimetypes numbers operator os pathlib pickle pkgutil platform "
    "posixpath pprint queue random re reprlib runpy sched secrets selectors shlex shutil signal site socket "
    "socketserver sre_compile sre_parse ssl stat statistics string struct subprocess sysconfig tarfile tempfile "
    "textwrap threading timeit tokenize traceback types typing uuid warnings weakref zipfile zipimport";
constexpr std::string_view kStandardPackages =
    "asyncio collections compression concurrent ctypes email encodings html http importlib json logging "
    "multiprocessing pathlib re sqlite3 string sysconfig tomllib unittest urllib xml zipfile";
constexpr std::string_view kKnownModules = "typing_extensions six ipykernel_launcher";
constexpr std::string_view kKnownPackages =
    // Frameworks and kernels.
    "torch functorch torchgen torchvision torchaudio torchrec torchmetrics torchdata torchao torchcodec tensordict "
    "triton cupy cupyx numba jax jaxlib flax optax keras tensorflow apex transformer_engine flash_attn flashinfer "
    "xformers bitsandbytes fbgemm_gpu einops "
    // Models, training and serving.
    "transformers tokenizers safetensors huggingface_hub diffusers accelerate peft trl timm sentence_transformers "
    "deepspeed megatron fairscale lightning pytorch_lightning lightning_fabric lightning_utilities vllm sglang ray "
    // Data.
    "numpy scipy pandas pyarrow sklearn skimage PIL cv2 imageio albumentations kornia librosa h5py zarr webdataset "
    "fsspec tiktoken sentencepiece sympy networkx matplotlib dill multiprocess joblib "
    // Logging, configuration and notebooks.
    "tqdm rich wandb mlflow tensorboard tensorboardX loguru yaml omegaconf hydra click absl pydantic packaging psutil "
    "filelock requests urllib3 zmq tornado traitlets IPython ipykernel _pytest pluggy";

/// Many projects have a directory named datasets too, so Hugging Face's is known by its files.
bool is_hugging_face_datasets(std::string_view file) {
  constexpr std::string_view kPackage = "datasets/";
  return file.starts_with(kPackage) &&
         starts_with_any(file.substr(kPackage.size()),
                         "arrow_ iterable_dataset.py dataset_dict.py table.py fingerprint.py formatting/ features/ "
                         "packaged_modules/ download/ utils/py_utils.py utils/file_utils.py utils/_dill.py "
                         "utils/track.py utils/tqdm.py");
}

Owner owner_of_relative_path(std::string_view file) {
  const std::string_view top = top_package(file);
  if (file.find('/') == std::string_view::npos) {
    if (file.substr(top.size()) != ".py") return Owner::User;
    if (is_one_of(top, kStandardModules)) return Owner::System;
    return is_one_of(top, kKnownModules) ? Owner::Library : Owner::User;
  }
  if (is_one_of(top, kStandardPackages)) return Owner::System;
  return is_one_of(top, kKnownPackages) || is_hugging_face_datasets(file) ? owner_of_package(top) : Owner::User;
}

/// Code without a file that someone typed: at a prompt, in a notebook's cell, or before torch.package packed it.
bool was_typed(std::string_view file) {
  return starts_with_any(file,
                         "<stdin <input <console <python-input <ipython-input <pyshell <cell <command- <timed <magic- "
                         "<torch_package");
}

}  // namespace

Owner owner_of_python(std::string_view file) {
  if (const std::string_view installed = within_site_packages(file); !installed.empty()) {
    return owner_of_package(top_package(installed));
  }
  if (file.empty()) return Owner::Library;  // Kineto's built-in functions.
  if (is_compilers_output(file)) return Owner::PyTorch;
  if (file.starts_with('<')) return was_typed(file) ? Owner::User : Owner::System;
  if (contains_any(file, "/lib/python3. /lib64/python3.")) return Owner::System;
  // The script that pip writes for a package's command.
  if (file.ends_with("/bin/" + std::string(file_name(file))) && !file.ends_with(".py")) return Owner::System;
  return file.starts_with('/') ? Owner::User : owner_of_relative_path(file);
}

bool runs_script_from_command_line(const model::Process& process) {
  return std::any_of(process.stacks.begin(), process.stacks.end(), [&](const model::Stack& stack) {
    if (stack.empty() || process.strings[stack.back().file] != kNoFile) return false;
    // multiprocessing starts its processes with -c too.
    return process.strings[stack.back().function] == "<module>" &&
           (stack.size() < 2 || !contains_any(process.strings[stack[stack.size() - 2].file], "multiprocessing/"));
  });
}

bool is_generated_function(std::string_view function) {
  // A class that someone wrote puts its own name first, from Python 3.11 on. The last is Triton's.
  return starts_with_any(function, "__ <lambda> dynamic_func");
}

std::string_view resumed_function(std::string_view function) {
  constexpr std::string_view kPrefix = "torch_dynamo_resume_in_";
  const std::size_t at = function.rfind(kPrefix);
  if (at == std::string_view::npos) return {};
  function.remove_prefix(at + kPrefix.size());
  return function.substr(0, function.find("_at_"));
}

}  // namespace whywait::symbols
