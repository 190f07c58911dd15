#pragma once

#include <map>
#include <set>

#include "analyzer/analysis/edit/mend.hpp"
#include "analyzer/analysis/program/arguments.hpp"
#include "analyzer/analysis/program/chores.hpp"
#include "analyzer/analysis/program/operators.hpp"
#include "analyzer/analysis/snippet/change.hpp"

namespace whywait::analysis {

/// A place for a new call: beside the user's statement that holds `step`.
struct Spot {
  StepId step;
  Where where;
};
inline Spot before(StepId step) { return {step, Where::Before}; }
inline Spot after(StepId step) { return {step, Where::After}; }

/// An event as snippets name it: "uploaded", or "used[turn % 2]" for one of a pair.
using EventName = std::string_view;

/// Uploads, the kernels that use them and the downloads of what those wrote, in one stream and in that order.
struct Passage {
  std::vector<StepId> uploads, kernels, downloads;

  std::vector<StepId> stages() const;
  double largest_copy(const Program& program) const;
};

/// Which of a set of streams each of a run of kernels goes to.
struct Dealing {
  std::vector<StepId> kernels;
  std::vector<int> lanes;
  bool by_item = false;  // A line's launches go round the streams. Otherwise each line keeps to one.
};

/// How a DataLoader is to be set up.
struct Workers {
  int count = 0;           // 0 leaves them as they are, and has them keep up somehow.
  bool as_factor = false;  // It multiplies their present number, which is not known.
  bool prefetch = false;
  double supply = 0;  // The time that they then need, as a share of the recorded time.
};

enum class Compiling : std::uint8_t { Generate, Decoder, Model, WithGraphs };
enum class OptimizerChange : std::uint8_t { ForeachToFused, ToFused, ToForeach };

/// The distinct changes that a fix makes, in the order in which it first makes them.
class ChangeLog {
 public:
  void add(const Change& change) {
    if (seen_.emplace(change.key(), change.subject).second) changes_.push_back(change);
  }
  const std::vector<Change>& changes() const { return changes_; }

 private:
  std::set<std::pair<decltype(Change().key()), StreamId>> seen_;
  std::vector<Change> changes_;
};

/// The verbs: all that a fix can do to a program. Each changes steps, streams or buffers as a user's edit would, and
/// logs the code for it. None touches an ordering. Each refuses a step that is not the user's to edit in that way.
class Edit {
 public:
  Edit(const Graph& graph, Program& program, ChangeLog* log) : graph_(graph), program_(program), log_(log) {}

  /// Whether a verb has refused since the last time that this was asked.
  bool take_refusal() { return std::exchange(refused_, false); }
  /// Adds a sync wherever the edits have left a needed wait covering less than it did.
  void finish();

  // Streams: streams.cpp.
  /// A non-blocking stream of that name, one for each stream that work is taken from.
  LocalStreamId side_stream(StepId step, std::string_view name);
  void move_to_stream(StepId step, LocalStreamId stream);
  /// The same for a copy, whose call then no longer waits for it.
  void send_off(StepId copy, LocalStreamId stream, Delay delay);
  void move_to_thread_stream(StepId step);
  void make_non_blocking(StepId step);
  /// For the step's stream. The legacy default stream cannot have one, so all its work moves.
  void set_priority(StepId step, int priority);
  void share_context(StepId step);
  void set_connections(StepId step, Connections connections);

  // A set of streams that is forked from one and joined again: lanes.cpp.
  void split(const Passage& passage, int chunks);
  void deal(const Dealing& dealing, int lanes);

  // Waits: waits.cpp.
  StepId record(Spot spot, LocalStreamId stream, EventName event);
  /// `record` is none for an event that was recorded before the program began.
  void wait(Spot spot, LocalStreamId stream, StepId record, EventName event);
  /// A record and the wait for it.
  void order(Spot after, LocalStreamId first, Spot before, LocalStreamId second, EventName event);
  /// Begins a branch of the graph whose first node is `node`.
  void fork(StepId node, LocalStreamId origin, LocalStreamId branch);
  void join(Spot spot, LocalStreamId branch, LocalStreamId origin);
  /// With `last_time_only`, the snippet says that it is not for every call of its site.
  void sync(Spot spot, LocalStreamId stream, bool last_time_only = false);
  void sync_device(Spot spot, bool last_time_only = false);
  /// A stream wait, a sync, or the blocking of a copy.
  void remove_wait(StepId step);
  /// Changes nothing, but says that this instance stays where others of its site go.
  void keep_wait(StepId step);
  void wait_for_instead(StepId wait, StepId record, EventName event);
  void wait_a_round_earlier(StepId wait, StepId earlier_record);
  void block_instead_of_polling(StepId poll);
  void unblock_launch(StepId launch);

  // When the host gets a result: results.cpp.
  /// Removes a wait that brings no result, for one after the loop.
  void wait_only_at_end(StepId wait);
  /// Gives a download two pinned places in turn.
  void add_target(StepId download);
  /// Removes a sync whose results are waited for a round later.
  void put_off(StepId wait);
  /// Has the host wait for the event of the round before.
  void await_round_before(Spot spot, StepId record, EventName event);
  /// For a download or wait that is to be made in one round of `period`. `ahead`: the round before the one that tests.
  void make_rarely(StepId step, int period, bool is_made, bool ahead);
  /// The loop runs this share of iterations more.
  void overshoot(double share) { program_.overshoot = share; }

  // What crosses the link: residence.cpp.
  /// For a copy whose data the GPU already has, or is to keep. `in_place`: in the buffer that its uploads fill.
  void keep_on_gpu(StepId copy, bool in_place);
  /// For a download that stays, though what it brings is no longer uploaded.
  void keep_result(StepId download);
  /// With `once`, only its line's first launch faults.
  void prefetch(StepId kernel, bool once);
  /// For a kernel or host work whose faults are on memory that both only read.
  void advise_read_mostly(StepId step, double share_of_faults);

  // What the driver does for the program: driver.cpp.
  /// `destruction` may be none.
  void update_graph(StepId instantiation, StepId launch, StepId destruction);
  /// The callback only queues a task, which takes a thread of the user's this long.
  void hand_over(StepId callback, double task);
  /// For a wait that covered callbacks which were handed over.
  void await_workers(StepId wait);

  // Memory and code: memory.cpp.
  void pin(StepId copy);
  /// For a copy, before it is moved.
  void add_buffer(StepId copy);
  /// Moves an allocation or a free out of the loop; for a pool's, keeps the pool from missing.
  void hoist(StepId step, int alive_at_once);
  /// Lets a framework's pool grow its blocks, where it now allocates new ones as sizes change.
  void grow_in_place(StepId allocation);
  void load_early(StepId step);

  // Host code: host_code.cpp.
  void relieve(const Chore& chore, Remedy remedy);
  /// Also has the DataLoader pin its batches.
  void load_in_workers(const Chore& chore, const Workers& workers);
  /// `written`: no other verb speaks for it.
  void pin_batches(const Chore& chore, bool written);
  /// For one of its kernels. `lead_up` is the share of the host work before that which is the optimizer's.
  void fuse_optimizer(StepId kernel, OptimizerChange change, double lead_up);
  /// For a call that a compiler makes, which another change keeps from running.
  void skip_compilers_call(StepId step);
  /// `steps` are all those of one pass through a model.
  void compile(std::span<const StepId> steps, Compiling how);

  // Calls: calls.cpp.
  /// Reissues a run of one thread's calls in this order, none before the host work that led up to it.
  void reorder(std::span<const StepId> calls);
  /// Moves a call, and what follows it in its stream, to just after a later one of its thread.
  void move_after(StepId step, StepId later);
  void merge(std::span<const StepId> copies);
  /// `steps` are all those from the first call to the last.
  void capture(std::span<const StepId> steps);

  // Communication: collectives.cpp.
  /// One collective, where the last of these is, does the work of all.
  void bucket(std::span<const StepId> collectives);
  /// Lets a collective run beside its stream's later work, until just before the call `user`.
  void wait_later(StepId collective, StepId user);
  /// For DDP's steps in a backward pass that no update follows.
  void skip_gradient_sync(std::span<const StepId> steps);
  /// Has FSDP make the calls that gather a module's parameters just before an earlier one of their thread.
  void prefetch_parameters(std::span<const StepId> calls, StepId earlier, Recipe how);
  /// Takes out what a neighbour costs a kernel.
  void spare_from(StepId kernel, Neighbour neighbour);

  // A kernel's interior beside a halo exchange: halo.cpp.
  /// For the kernel that follows MPI's calls. `arrivals` bring the halo to it.
  void start_interior_before(StepId message, std::span<const StepId> arrivals, StepId kernel);
  /// For the kernel that NCCL's sends follow.
  void finish_interior_beside(StepId kernel, StepId exchange);

  // What goes with a fix that would race: mends.cpp. The first comes before the fix's own edits, the second after.
  void add_buffers(const Mends& mends);
  void add_waits(const Mends& mends);

 private:
  /// Fills in the change's place from `step`, and logs it. False if that step's caller cannot make it.
  bool write(StepId step, Change change);
  bool write(const Chore& chore, Change change);
  /// Leaves that share of the chore, and that much time beside it.
  void shorten(const Chore& chore, Remedy remedy, double share_left, double time_left);
  void pin_uploads_after(const Chore& chore);
  /// A line that goes takes the cost of its launches with it.
  void drop_launch_after(const Chore& chore);
  /// Puts a form that does not wait in place of the operator. False if it has none.
  bool rewrite_operator(StepId copy);
  /// The same without logging, for a step that another change speaks for.
  bool may(StepId step, Recipe recipe);
  /// A change that names `stream` as the user at `step` would.
  Change naming(StepId step, LocalStreamId stream, Recipe recipe, Where where) const;
  Recipe issue_recipe(StepId step) const;
  void declare(StepId step, EventName event);
  StepId insert(Spot spot, Step step);
  /// Puts it straight after `cursor`, which then is the new step.
  void append(StepId& cursor, StepId beside, Step step);
  /// Something that takes this long in the stream, and leaves no operation.
  void insert_unseen_work(Spot spot, LocalStreamId stream, double duration, double cost);
  LocalStreamId add_stream(LocalStreamId from, std::string_view name);
  const std::vector<LocalStreamId>& lanes_of(StepId step, int lanes);
  void fork_lanes(StepId& cursor, StepId beside, LocalStreamId origin, std::span<const LocalStreamId> lanes);
  void join_lanes(StepId& cursor, StepId beside, LocalStreamId origin, std::span<const LocalStreamId> lanes);
  /// Makes the step its own first chunk, and returns what a later one is made from.
  std::pair<Step, GpuWork> shrink_to_chunk(StepId step, int chunks, double bytes_split);
  /// Writes the call as an asynchronous one on that stream. False if it cannot be moved.
  bool write_move(StepId step, LocalStreamId stream);
  /// Takes the wait out of all of the statement.
  void drop_waiting(StepId step);
  void rehome(StepId step, LocalStreamId stream);
  void make_pinned(StepId copy);
  void spare_faults(GpuWork& work, double share);
  /// Gives the launch after a copy that is no longer staged the cost of the next one from its line.
  void warm_up_after(StepId copy);
  /// Gives the downloads that the wait is for a place each.
  void renew_downloads_before(StepId wait);
  /// Says whether the copies lie side by side, and has the snippet pack them where their sources do not.
  void arrange_pieces(std::span<const StepId> copies);
  /// Has the snippet pass what changes between a graph's launches in memory.
  void pass_changes_in_memory(std::span<const StepId> issues, LocalStreamId stream);
  StepId add_record(Spot spot, LocalStreamId stream, const Change& change);
  /// A record after the work, for a wait elsewhere. One of a pair of events is swapped with the other first.
  StepId record_for_waiter(StepId work, EventName event);
  void guard(const Mend& mend, std::size_t number);
  void alternate_sources(SiteKey site);
  /// `steps` are those of a collective, some of which are for its library's own streams.
  void move_collective(std::span<const StepId> steps, LocalStreamId from, LocalStreamId to);
  /// Leaves the kernel its interior, and adds a launch for its edges after `cursor`.
  void add_edges(StepId& cursor, StepId kernel);
  /// For a call that is no longer made: it costs nothing, and nor does making it.
  void make_free(StepId call);
  void stop_waiting(StepId step);
  void erase(StepId step);
  void cap_cost(StepId step, double cost);

  const Graph& graph_;
  Program& program_;
  ChangeLog* log_;
  bool refused_ = false;
  double background_ = 0;  // The time of what has been given to a thread of its own.
  bool loosened_ = false;  // Whether some wait may now cover less.
  std::map<std::pair<LocalStreamId, std::string_view>, LocalStreamId> side_streams_;
  std::map<LocalStreamId, std::vector<LocalStreamId>> lanes_;  // By the stream that they are forked from.
  std::map<LocalStreamId, LocalStreamId> workers_;             // Threads for callbacks, each as a stream.
  std::map<ThreadId, LocalStreamId> thread_streams_;
  std::set<std::pair<SiteKey, SiteKey>> graphs_;               // By their first and last calls.
  std::map<std::uint64_t, std::vector<OpId>> first_launches_;  // Of each graph, by its signature.
};

}  // namespace whywait::analysis
