#include "cp/machine/queue.hpp"

#include <utility>

namespace pm4::machine {

Site HardwareQueue::Buffer::site(const Packet& packet, std::size_t job) const {
  const Step step{Step::Kind::Packet, &ib, packet};
  return {job, root, ib.engine, packet.name(), step.offset(), step.va(), caller};
}

DwordView HardwareQueue::Loads::read(Vmid vmid, Address va, Dwords /*size*/) const {
  const Location at = locate(vmid, va);
  std::optional<std::uint32_t> value;
  if (ahead != nullptr && (at - ahead->start) / 4 < ahead->dwords.size()) {
    value = ahead->dwords[(at - ahead->start) / 4];
  } else if (const Reading now = queue_->chip_->memory.read(queue_->view(), at, UINT32_MAX); now.is_known()) {
    value = static_cast<std::uint32_t>(*now.value);
  }
  if (!value && !unmapped && !queue_->view().find(at)) unmapped = va;
  dword_ = value.value_or(0);
  return DwordView{{&dword_, value ? 1U : 0U}};
}

HardwareQueue::HardwareQueue(Chip& chip, Engine engine)
    : chip_(&chip), engine_(engine), background_(chip), submission_{.engine = engine} {}

void HardwareQueue::begin(std::shared_ptr<ActiveJob> job) {
  job_ = std::move(job);
  background_.begin(view());
  chip_->backgrounds.push_back(&background_);
  draw_.has_pfp = engine_ == Engine::Gfx;
  const std::vector<Root>& roots = job_->contents->roots;
  for (std::size_t i = 0; i < roots.size(); ++i) {
    const Root& root = roots[i];
    if (root.engine.value_or(job_->job.engine) != engine_) continue;
    const Ib ib{.root = &root, .engine = engine_, .vmid = root.vmid, .va = root.va, .size = root.size};
    (root.is_constant_engine ? constant_ : draw_)
        .roots.push_back({.buffer = std::make_shared<Buffer>(Buffer{ib, i}),
                          .jump = {.job = job_->job.number, .root = i, .engine = engine_, .va = root.va}});
  }
  tracker_.begin_submission(job_->job.number, submission_, chip_->gpu.generation, &loads_);
  const Ib first{.engine = engine_};
  tracker_.visit({.kind = Step::Kind::EnterIb, .ib = &first});
}

void HardwareQueue::end() {
  draw_ = {};
  constant_ = {};
  background_.drop();
  std::erase(chip_->backgrounds, &background_);
  transfers_.clear();
  counted_ = {};
  fetched_ = {};
  last_launch_ = {};
  index_base_ = {};
  argument_bases_ = {};
  is_predicate_true_ = true;
  job_.reset();
}

bool HardwareQueue::is_drained() const {
  const auto is_empty = [](const Pipe& pipe) {
    return pipe.roots.empty() && pipe.frames.empty() && pipe.batches.empty();
  };
  return is_empty(draw_) && is_empty(constant_);
}

Progress HardwareQueue::advance(bool in_bulk) {
  const Progress constant = advance(constant_, in_bulk);
  constant_.progress += constant != Progress::None ? 1 : 0;
  if (constant == Progress::Made || chip_->fault) return constant;
  const Progress draw = advance(draw_, in_bulk);
  draw_.progress += draw != Progress::None ? 1 : 0;
  return draw == Progress::None ? constant : draw;
}

Progress HardwareQueue::advance(Pipe& pipe, bool in_bulk) {
  if (pipe.batches.empty()) {
    pipe.awaits_runner = false;
    return parse(pipe, in_bulk);
  }
  const bool may_parse = pipe.has_pfp && !pipe.awaits_runner && pipe.batches.size() < kMostBatches;
  const bool parses_first = chip_->options.timing == Options::Timing::Worst;
  Progress progress = may_parse && parses_first ? parse(pipe, in_bulk) : Progress::None;
  if (progress == Progress::None) progress = run_batch(pipe, in_bulk);
  if (progress == Progress::None && may_parse && !parses_first && !chip_->fault)
    progress = parse(pipe, in_bulk);
  return progress;
}

Progress HardwareQueue::run_batch(Pipe& pipe, bool in_bulk) {
  Batch& batch = pipe.batches.front();
  const Buffer& buffer = *batch.buffer;
  const bool had_plain = batch.position < batch.end;
  while (batch.position < batch.end) {
    const Packet packet = buffer.decoder.at(batch.position);
    batch.position += Dwords{packet.size()};
    if (packet.category() == Category::Padding) continue;
    track(pipe, buffer, packet);
    count(buffer, packet);
    if (!in_bulk) return Progress::Made;
  }
  if (batch.has_last) {
    const Packet packet = buffer.decoder.at(batch.end);
    if (batch.has_run) {
      track(pipe, buffer, packet, &batch.read);
    } else if (Running running = prepare(pipe, pipe.runner, buffer, packet); !execute(running, batch.read)) {
      return had_plain ? Progress::Made : Progress::None;
    }
  }
  if (batch.loses_registers && &pipe == &draw_) tracker_.give_up();
  pipe.batches.pop_front();
  return Progress::Made;
}

void HardwareQueue::track(const Pipe& pipe, const Buffer& buffer, const Packet& packet,
                          const ReadAhead* ahead) {
  if (&pipe != &draw_) return;
  loads_.ahead = ahead;
  tracker_.visit({Step::Kind::Packet, &buffer.ib, packet, {job_->job.number, register_epoch_}});
  if (loads_.unmapped)
    chip_->fault = {buffer.site(packet, job_->job.number), *std::exchange(loads_.unmapped, {})};
}

void HardwareQueue::count(const Buffer& buffer, const Packet& packet) {
  ++chip_->counts.packets;
  if (chip_->options.on_packet) chip_->options.on_packet(buffer.site(packet, job_->job.number), packet);
}

HardwareQueue::Running HardwareQueue::prepare(Pipe& pipe, Stage& stage, const Buffer& buffer,
                                              const Packet& packet) {
  return {pipe, stage, buffer, packet, buffer.site(packet, job_->job.number), chip_->packets.of(packet)};
}

void HardwareQueue::add_stuck(std::vector<Stuck>& stuck) const {
  for (const Pipe* pipe : {&draw_, &constant_}) {
    // The PFP may be stuck too, but only for want of what the ME has yet to do.
    const std::optional<Blocked>& blocked =
        pipe->batches.empty() ? pipe->parser.blocked : pipe->runner.blocked;
    if (blocked) stuck.push_back(blocked->stuck);
  }
}

std::vector<Span> HardwareQueue::awaited() const {
  std::vector<Span> spans;
  for (const Stage* stage : {&draw_.runner, &draw_.parser, &constant_.runner, &constant_.parser}) {
    if (stage->blocked) spans.push_back(stage->blocked->awaited);
  }
  return spans;
}

bool HardwareQueue::assume(const std::function<bool(const Stuck&)>& may_pass) {
  for (Stage* stage : {&draw_.runner, &draw_.parser, &constant_.runner, &constant_.parser}) {
    if (!stage->blocked || !stage->blocked->can_assume) continue;
    const Stuck& stuck = stage->blocked->stuck;
    if (may_pass && !may_pass(stuck)) continue;
    chip_->note({stage->blocked->caveat, stuck.site, stuck.poll ? stuck.poll->address : std::nullopt,
                 stuck.found.writer});
    ++stage->polls_passed;
    stage->blocked.reset();
    return true;
  }
  return false;
}

std::uint64_t HardwareQueue::news() const {
  std::uint64_t sum = 0;
  for (const Pipe* pipe : {&draw_, &constant_}) {
    sum += pipe->progress;
    for (const Stage* stage : {&pipe->runner, &pipe->parser}) {
      if (stage->blocked) sum += mixed(stage->blocked->stuck.found.value.value_or(0));
    }
  }
  return sum;
}

bool HardwareQueue::wake() {
  const bool was_asleep = draw_.is_asleep || constant_.is_asleep;
  draw_.is_asleep = constant_.is_asleep = false;
  return was_asleep;
}

}  // namespace pm4::machine
