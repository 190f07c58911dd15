#include <elf.h>
#include <gmock/gmock.h>

#include "analyzer/symbols/branches.hpp"
#include "analyzer/symbols/names.hpp"
#include "analyzer/symbols/symbols.hpp"

namespace whywait::symbols {
namespace {

using model::Dialect;
using model::FrameKind;
using model::Library;
using testing::ElementsAre;
using testing::HasSubstr;

const std::string kPackages = "/home/me/vllm/.venv/lib/python3.12/site-packages/";

/// Builds one stack, innermost frame first.
class Sites : public testing::Test {
 protected:
  void native(const std::string& module, const std::string& function = "", const std::string& file = "") {
    if (process_.modules.empty() || process_.modules.back().path != module) process_.modules.push_back({module, "00"});
    add(FrameKind::Native, function, file).module = static_cast<model::Index>(process_.modules.size() - 1);
  }
  void python(const std::string& file, const std::string& function = "f") { add(FrameKind::Python, function, file); }
  void op(const std::string& name) { add(FrameKind::Operator, name, ""); }

  void inside_torch() {
    native("/usr/lib/x86_64-linux-gnu/libcuda.so.1");
    native(kPackages + "nvidia/cu13/lib/libcudart.so.13", "cudaStreamSynchronize");
    native(kPackages + "torch/lib/libtorch_cuda.so");
    native(kPackages + "torch/lib/libtorch_cuda.so",
           "at::native::_local_scalar_dense_cuda(at::Tensor const&)::{lambda()#1}::operator()() const");
  }

  /// "user file | library function".
  std::string site(const std::vector<std::string>& sources = {}) {
    process_.warnings.clear();
    find_sites(process_, sources);
    return process_.strings[found().user.file] + " | " + process_.strings[found().library.function];
  }
  const model::Site& found() const { return process_.sites.at(0); }

  model::Process process_;

 private:
  model::Frame& add(FrameKind kind, const std::string& function, const std::string& file) {
    process_.stacks.resize(1);
    return process_.stacks[0].emplace_back(model::Frame{
        .kind = kind, .function = process_.strings.intern(function), .file = process_.strings.intern(file), .line = 1});
  }
};

TEST_F(Sites, InstalledPackagesAreLibrariesUnlessNamed) {
  inside_torch();
  native("/usr/bin/python3.12", "_PyEval_EvalFrameDefault");
  python(kPackages + "torch/nn/modules/module.py");
  python(kPackages + "my_models/layers/attention.py");
  python("/usr/lib/python3.12/contextlib.py");
  python("/home/me/vllm/train.py");
  const std::string library = " | at::native::_local_scalar_dense_cuda";
  EXPECT_EQ(site(), "/home/me/vllm/train.py" + library);
  EXPECT_EQ(found().dialect, Dialect::PyTorch);
  EXPECT_THAT(process_.warnings, testing::IsEmpty());
  const std::string in_package = kPackages + "my_models/layers/attention.py" + library;
  for (const std::string& source : {std::string("my_models"), std::string("my-models"), std::string("my_models.layers"),
                                    kPackages + "my_models/"}) {
    EXPECT_EQ(site({source}), in_package) << source;
  }
  for (const char* source : {"vllm", "/home/me/vllm", "my_model"})
    EXPECT_EQ(site({source}), "/home/me/vllm/train.py" + library) << source;
  EXPECT_THAT(process_.warnings, ElementsAre(HasSubstr("--source my_model matches no file")));
}

TEST_F(Sites, TheOuterFrameIsTheUsersWhereverTheirCodeLies) {
  inside_torch();
  python("/usr/src/app/helpers.py");
  python("/usr/src/app/helpers.py");
  python("/opt/conda/lib/python3.12/contextlib.py");
  python("<string>");
  python(kPackages + "my_models/layers.py");
  python("/usr/src/app/train.py");
  site();
  EXPECT_EQ(process_.strings[found().outer.file], "/usr/src/app/train.py");
  site({"my_models"});
  EXPECT_EQ(process_.strings[found().outer.file], kPackages + "my_models/layers.py");
}

TEST_F(Sites, APackagesOwnCommandSuggestsSource) {
  inside_torch();
  python(kPackages + "vllm/engine.py");
  python("/home/me/vllm/.venv/bin/vllm");
  EXPECT_EQ(site(), " | at::native::_local_scalar_dense_cuda");
  EXPECT_THAT(process_.warnings, ElementsAre(HasSubstr("--source vllm.")));
}

TEST_F(Sites, AnAutogradThreadHasNoUserFrameAndNoWarning) {
  inside_torch();
  native("/opt/conda/lib/libstdc++.so.6", "execute_native_thread_routine");
  native("/lib/x86_64-linux-gnu/libc.so.6");
  EXPECT_EQ(site(), " | at::native::_local_scalar_dense_cuda");
  EXPECT_EQ(found().user.module, model::kNone);
  EXPECT_EQ(found().dialect, Dialect::PyTorch);
  EXPECT_THAT(process_.warnings, testing::IsEmpty());
}

TEST_F(Sites, GeneratedCodeAndPyTorchBuiltInPlaceAreLibraries) {
  native("/root/.triton/cache/ab/__triton_launcher.so", "launch");
  native("/src/pytorch/torch/lib/libtorch_python.so", "THPVariable_item");
  python("/tmp/torchinductor_me/ab/cab.py");
  python("/src/pytorch/torch/_dynamo/eval_frame.py");
  python("<string>");
  python("/tmp/ipykernel_12/345.py");
  EXPECT_EQ(site(), "/tmp/ipykernel_12/345.py | launch");
}

TEST_F(Sites, AnExtensionIsTheUsersOnlyWithLines) {
  native("/home/me/vendor.so", "vendor_step");
  python("<string>", "<module>");
  EXPECT_EQ(site(), "<string> | ");
  process_.stacks.clear();
  native("/home/me/ops.so", "step(at::Tensor)", "/home/me/ops.cu");
  python("/home/me/train.py");
  EXPECT_EQ(site(), "/home/me/ops.cu | ");
  EXPECT_EQ(found().dialect, Dialect::Cuda);
}

TEST_F(Sites, ALibraryWithoutLinesIsTheUsersUnlessInstalled) {
  native("/sw/spack/hypre-2.31/lib/libHYPRE.so", "hypre_Free");
  native("/home/me/build/libsolver.so", "solve()");
  native("/home/me/build/app", "main", "/home/me/main.c");
  EXPECT_EQ(site(), " | hypre_Free");
  EXPECT_EQ(process_.strings[found().user.function], "solve");
  EXPECT_THAT(process_.warnings, ElementsAre(HasSubstr("libsolver.so has no debug information")));
  site({"/sw/spack/hypre-2.31"});
  EXPECT_EQ(process_.strings[found().user.function], "hypre_Free");
}

TEST_F(Sites, ALibraryThatMakesNoCallNeedsNoLines) {
  native("/home/me/build/libimages.so", "allocate_rows()");
  process_.calls.add({});
  site();
  EXPECT_THAT(process_.warnings, testing::IsEmpty());
}

TEST_F(Sites, CuPyHasItsDialect) {
  native(kPackages + "cupy_backends/cuda/api/runtime.cpython-312-x86_64-linux-gnu.so");
  python(kPackages + "cupy/__init__.py", "asnumpy");
  python("/home/me/solve.py");
  EXPECT_EQ(site(), "/home/me/solve.py | asnumpy");
  EXPECT_EQ(found().dialect, Dialect::CuPy);
}

TEST_F(Sites, CallingTheDriverDirectlyHasItsDialect) {
  native("/usr/lib/libcuda.so.1");
  native("/usr/bin/app", "main", "/src/thrust/examples/main.c");
  EXPECT_EQ(site(), "/src/thrust/examples/main.c | ");
  EXPECT_EQ(found().dialect, Dialect::Driver);
}

TEST_F(Sites, CallsInsideMpiOrStaticNcclAreCommunication) {
  native("/app", "libcudart_static_0a1b");
  native("/app", "cudaEventRecord");
  native("/app", "ncclLaunchKernel(ncclComm*)", "/build/nccl/src/enqueue.cc");
  native("/app", "ncclAllReduce", "/build/nccl/src/collectives.cc");
  native("/app", "cudaStep(float*)", "/src/step.cu");
  EXPECT_EQ(site(), "/src/step.cu | ncclLaunchKernel");
  EXPECT_EQ(found().made_by, Library::Nccl);
  process_.stacks.clear();
  native("/opt/mpi/lib/libmpi.so.40", "PMPI_Send");
  native("/app", "main", "/src/main.c");
  EXPECT_EQ(site(), "/src/main.c | PMPI_Send");
  EXPECT_EQ(found().made_by, Library::Mpi);
}

TEST_F(Sites, AStaticLibraryEndsAtItsEntryPoint) {
  native("/app", "cudart::contextState::launch(void const*)");
  native("/app", "cudaLaunchKernel");
  native("/app", "gemm_launcher(int)");
  native("/app", "cublasSgemm_v2");
  native("/app", "main", "/src/main.c");
  EXPECT_EQ(site(), "/src/main.c | gemm_launcher");
  EXPECT_EQ(found().made_by, Library::Cublas);
}

TEST_F(Sites, TheOutermostFrameworkGivesTheDialect) {
  for (const auto& [package, dialect] : {std::pair("numba_cuda", Dialect::Numba), std::pair("jax", Dialect::Jax),
                                         std::pair("triton", Dialect::Triton), std::pair("warp", Dialect::OtherPython),
                                         std::pair("pycuda", Dialect::Cuda), std::pair("cuda", Dialect::Cuda)}) {
    process_.stacks.clear();
    native("/usr/lib/libcuda.so.1");
    python(kPackages + package + "/launch.py");
    python("/home/me/solve.py");
    site();
    EXPECT_EQ(found().dialect, dialect) << package;
    EXPECT_EQ(found().made_by, Library::None) << package;
  }
}

TEST_F(Sites, ThrustMakesItsOwnCallsButASmartPointerDoesNot) {
  for (const auto& [function, library] : {std::pair("thrust::cuda_cub::synchronize()", Library::Thrust),
                                          std::pair("std::default_delete<float>::operator()()", Library::None),
                                          std::pair("Kokkos::fence()", Library::Other)}) {
    process_.stacks.clear();
    native("/usr/lib/libcuda.so.1");
    native("/app", function);
    native("/app", "main", "/src/main.cu");
    site();
    EXPECT_EQ(found().made_by, library) << function;
  }
}

TEST_F(Sites, KinetoPathsAreRelative) {
  process_.identity.source = model::Source::Kineto;
  op("aten::_local_scalar_dense");
  op("aten::item");
  python("", "<built-in method item of Tensor object at 0x7d67>");
  python("transformers/generation/utils.py");
  python("torch/nn/modules/module.py");
  python("threading.py");
  python("train.py");
  EXPECT_EQ(site(), "train.py | aten::_local_scalar_dense");
  EXPECT_EQ(found().dialect, Dialect::PyTorch);
  EXPECT_EQ(found().made_by, Library::None);
  EXPECT_EQ(site({"transformers"}), "transformers/generation/utils.py | aten::_local_scalar_dense");
}

TEST_F(Sites, KinetoKnowsLibrariesByTheirRelativePaths) {
  const auto is_users = [&](const std::string& file) {
    process_.stacks.clear();
    python(file);
    return site().starts_with(file + " |");
  };
  for (const char* file :
       {"PIL/Image.py", "scipy/ndimage/_interpolation.py", "json/decoder.py", "queue.py", "enum.py",
        "logging/__init__.py", "jax/_src/api.py", "datasets/arrow_dataset.py", "typing_extensions.py"})
    EXPECT_FALSE(is_users(file)) << file;
  for (const char* file : {"datasets/coco.py", "test.py", "profile.py", "random/search.py", "queue.v2.py", "ray.py"})
    EXPECT_TRUE(is_users(file)) << file;
  is_users("vllm/engine.py");
  EXPECT_THAT(process_.warnings, ElementsAre(HasSubstr("--source vllm.")));
}

TEST_F(Sites, GeneratedCodeGoesToItsCaller) {
  const std::string hash = "cobhwrc24pdghpldxgebph5xuspi6ydi477zebl46iwvbkhoe4qu";
  native("/cache/" + std::string(52, 'A') + "/cuda_utils.cpython-312-x86_64-linux-gnu.so", "load", "/tmp/main.c");
  native("/home/me/cache/ob/" + hash + ".wrapper.so", "entry");
  python("/home/me/cache/ob/" + hash + ".py", "call");
  python("<eval_with_key>.3", "forward");
  python("<attrs generated init A>", "__init__");
  python("<string>", "<lambda>");
  python("/home/me/model.py", "torch_dynamo_resume_in_forward_at_12");
  site();
  EXPECT_EQ(process_.strings[found().user.function], "forward");
  python("/home/me/train.py");
  EXPECT_EQ(site({"/home/me"}), "/home/me/train.py | load");
  EXPECT_EQ(found().user_depth, 7);
}

TEST_F(Sites, CodeWithoutAFileIsTheUsersOnlyIfTheyTypedIt) {
  python("<string>", "__init__");
  python("<string>", "step");
  python(kPackages + "vllm/engine.py");
  EXPECT_EQ(site(), " | f");
  EXPECT_EQ(found().user_depth, model::kNone);
  python("<string>", "<module>");
  site();
  EXPECT_EQ(process_.strings[found().user.function], "step");
  process_.stacks[0].pop_back();
  python("/usr/lib/python3.12/multiprocessing/spawn.py", "spawn_main");
  python("<string>", "<module>");
  EXPECT_EQ(site(), " | f");
  for (const std::string cell : {"<stdin>", "<ipython-input-3-5f2a>", "<python-input-0>"}) {
    process_.stacks.clear();
    python(cell);
    EXPECT_EQ(site(), cell + " | ");
  }
}

TEST_F(Sites, NsightSystemsOwnLibrariesAreNoOnes) {
  native("[vdso]", "clock_gettime");
  native("/home/me/nsys/target-linux-x64/libToolsInjection64.so", "NSYS_OSRT_read_0");
  native("/app", "main");
  EXPECT_EQ(site(), " | ");
  EXPECT_EQ(found().user_depth, 2);
}

TEST(BareName, KeepsOnlyTheQualifiedName) {
  for (const auto& [full, bare] : std::vector<std::pair<const char*, const char*>>{
           {"void a::b<std::pair<int, int> >(int (*)(int)) const &", "a::b"},
           {"unsigned int* (anonymous namespace)::f[abi:cxx11]() [clone .cold]", "f"},
           {"A::run() const::{lambda(int)#1}::operator()(int) const", "A::run::{lambda#1}::operator()"},
           {"bool operator< <int>(A<int>, A<int>)", "operator<"},
           {"A::operator bool() const", "A::operator bool"},
           {"int constant(int)", "constant"},
           {"my_operators::apply(int)", "my_operators::apply"},
           {"main._omp_fn.0", "main"}}) {
    EXPECT_EQ(bare_name(full), bare);
  }
}

TEST(Branches, OfAArch64AreDecoded) {
  const std::vector<std::uint8_t> call{0, 0, 0xFC, 0xFF, 0xFF, 0x97};  // bl .-16
  EXPECT_EQ(call_ending_at(EM_AARCH64, call, 0x1004)->target, 0xFF0);
  const std::vector<std::uint8_t> body{0x1F, 0x20, 0x03, 0xD5, 0x40, 0x00, 0x00, 0x14};  // nop; b .+256
  EXPECT_THAT(jumps_in(EM_AARCH64, body, 0x1000), ElementsAre(testing::FieldsAre(0x1008, 0x1104, false)));
  // adrp x16, .+0x11000; ldr x17, [x16, #24]; add x16, x16, #24
  const std::vector<std::uint8_t> stub{0x90, 0x00, 0x00, 0xB0, 0x11, 0x0E, 0x40, 0xF9, 0x10, 0x62, 0x00, 0x91};
  EXPECT_EQ(slot_of_stub(EM_AARCH64, stub, 0x2340), 0x13018);
}

}  // namespace
}  // namespace whywait::symbols
