#include "analyzer/analysis/safety/wording.hpp"

namespace whywait::analysis {

const char* word_condition(Remedy remedy) {
  switch (remedy) {
    case Remedy::FrozenHeap:
    case Remedy::PinnedBatches: return "";
    case Remedy::Workers:
      return "The dataset can be copied into other processes: it uses no CUDA, and nothing relies on what it changes "
             "in itself. An IterableDataset has to share out its items by get_worker_info(), or each worker yields "
             "them all. Random transforms then draw other numbers.";
    case Remedy::MoreWorkers:
      return "There is memory for more workers, and an IterableDataset shares out its items among any number. Random "
             "transforms then draw other numbers.";
    case Remedy::KeptWorkers:
      return "Nothing changes the dataset between epochs, since the workers keep their copies. Random transforms then "
             "draw other numbers.";
    case Remedy::OtherProcess: return "That thread's work needs only what can be sent to another process, and no CUDA.";
    case Remedy::NoSleep: return "The sleep is not there to keep a pace, or to wait for another thread or process.";
    case Remedy::RarerLog: return "What is written there is not needed each time, as a result would be.";
    case Remedy::BackgroundSave:
      return "There is room for a copy of what is saved, since the loop goes on changing it; tensors may then load on "
             "the CPU. Nothing reads the file before its thread has written it.";
    case Remedy::AnyShape:
      return "What changes is a size, or a number that can be passed as an array, and not the function itself. If you "
             "pad, the padding is masked out of the results.";
    case Remedy::LaterRead:
      return "Neither the next call's input nor whether there is one depends on that value, and the host does not time "
             "the work by this wait.";
    case Remedy::FusedOptimizer:
      return "The parameters are dense, floating-point and on the GPU when the optimizer is made. Rounding differs a "
             "little. If it used no foreach before, it may need room for a second copy of them.";
    case Remedy::StaticCache:
      return "The model compiles without a graph break, and the batch size and greatest length stay the same. Rounding "
             "differs a little, so a sampled token may too.";
    case Remedy::CompiledModel:
      return "Its inputs keep their shapes. No tensor that a call makes is kept, by the model or the loop, past the "
             "next call without .clone(): the graph overwrites it. Gradients are set to None between backward passes. "
             "Rounding and random numbers differ a little.";
    case Remedy::FixedSize:
      return "Its result is only summed, averaged or assigned to, or its size is known beforehand. What the mask "
             "leaves out must not make a gradient NaN.";
    case Remedy::NoGradientSync:
      return "These backward passes are of one model, and nothing reads or clips its gradients before the last. Every "
             "rank makes as many, and the last one uses every parameter that the others did. Rounding differs a "
             "little.";
    case Remedy::PrefetchedParameters:
      return "The modules run in the same order every time, and there is memory for the whole parameters of one more.";
    case Remedy::Rewritten: break;
  }
  return "Nothing that the next GPU work needs is left out.";
}

}  // namespace whywait::analysis
