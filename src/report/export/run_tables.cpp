// The tables of what was recorded.
#include <fmt/core.h>

#include "model/describe.hpp"
#include "opencl/names.hpp"
#include "report/export/cells.hpp"
#include "report/export/labels.hpp"

namespace clwhy::report {
namespace {

using model::CallId;
using model::CommandId;
using model::Model;
using model::ObjectId;

Cell kernel_cell(const Model& model, CommandId id) {
  const model::Function* function = id ? model.function_of(id) : nullptr;
  return function ? cell(function->name) : Cell();
}

DataTable calls_table(TableSource& source) {
  const Model& m = source.model;
  const auto call = [&m](size_t row) -> const model::Call& { return m.calls[CallId(row)]; };
  DataTable table{"calls", "one row per OpenCL call", [&m] { return m.calls.size(); }};
  table.columns = {
      key_column("from 1, in order of entry"),
      {"name", Column::text, "the OpenCL function", [=](size_t i) { return cell(call(i).name()); }},
      {"thread", Column::integer, "threads.id", [=](size_t i) { return cell(call(i).thread); }},
      {"begin_ns", Column::integer, "its entry", [=](size_t i) { return cell(call(i).begin); }},
      {"end_ns", Column::integer, "its return, or the end of the run",
       [=](size_t i) { return cell(call(i).end); }},
      {"duration_ns", Column::integer, "end_ns - begin_ns",
       [=](size_t i) { return cell(call(i).duration()); }},
      {"status", Column::integer, "its error code: 0 for success, NULL if it never returned",
       [=](size_t i) { return call(i).returned ? cell(call(i).status) : Cell(); }},
      {"error", Column::text, "the name of that code, unless it is 0",
       [=](size_t i) {
         return call(i).status ? cell(opencl::error_name(call(i).status)) : Cell();
       }},
      {"object", Column::integer, "objects.id of what it made or acted on, unless it is an enqueue",
       [=](size_t i) { return cell(call(i).object()); }},
      {"command", Column::integer, "commands.id of what it enqueued",
       [=](size_t i) { return cell(call(i).command()); }},
      {"kernel", Column::text, "the kernel that it launched",
       [=, &m](size_t i) { return kernel_cell(m, call(i).command()); }},
      {"device_ns", Column::integer, "commands.device_ns of its command",
       [=, &source](size_t i) { return cell(source.run_time(call(i).command())); }},
      {"in_callback", Column::integer, "1 if a callback of the program's made it",
       [=](size_t i) { return cell(call(i).in_callback); }},
  };
  add_site_columns(table, m, [](size_t row) { return CallId(row); });
  return table;
}

void add_stage_columns(DataTable& table, TableSource& source) {
  const auto stage = [&source](model::Time model::Times::*member, bool early) {
    return [=, &source](size_t row) {
      const CommandId id(row);
      const auto times = source.run_time(id) ? source.model.times(id) : std::nullopt;
      return times && (!early || times->stages_known) ? cell((*times).*member) : Cell();
    };
  };
  table.columns.insert(
      table.columns.end(),
      {{"queued_ns", Column::integer, "QUEUED, on the host's clock",
        stage(&model::Times::queued, true)},
       {"submit_ns", Column::integer, "SUBMIT", stage(&model::Times::submit, true)},
       {"start_ns", Column::integer, "START", stage(&model::Times::start, false)},
       {"end_ns", Column::integer, "END", stage(&model::Times::end, false)},
       {"device_ns", Column::integer, "END - START as the driver gave them; NULL if not timed",
        [&source](size_t i) { return cell(source.run_time(CommandId(i))); }}});
}

void add_work_columns(DataTable& table, const Model& m) {
  const auto shape = [&m](auto get) {
    return [=, &m](size_t row) {
      const model::ShapeId id = m.commands[CommandId(row)].shape();
      return id ? get(m.shapes[id].size) : Cell();
    };
  };
  const auto transfer = [&m](auto get) {
    return [=, &m](size_t row) {
      const auto found = m.transfer_of(CommandId(row));
      return found ? cell(get(*found)) : Cell();
    };
  };
  table.columns.insert(
      table.columns.end(),
      {{"global_size", Column::text, "a launch's, as 1024 or 640x480", shape([](const auto& size) {
          return cell(opencl::to_string(size.global, size.dimensions));
        })},
       {"local_size", Column::text, "NULL if the driver chose it", shape([](const auto& size) {
          return size.local ? cell(opencl::to_string(*size.local, size.dimensions)) : Cell();
        })},
       {"bytes", Column::integer, "the size of a transfer, fill or map",
        transfer([](const auto& t) { return t.bytes(); })},
       {"source", Column::integer, "objects.id of the memory that it reads; NULL for the host's",
        transfer([](const auto& t) { return t.src.memory; })},
       {"destination", Column::integer, "likewise, of the memory that it writes",
        transfer([](const auto& t) { return t.dst.memory; })}});
}

DataTable commands_table(TableSource& source) {
  const Model& m = source.model;
  const auto command = [&m](size_t row) -> const model::Command& {
    return m.commands[CommandId(row)];
  };
  DataTable table{"commands", "one row per enqueued command or user event",
                  [&m] { return m.commands.size(); }};
  table.columns = {
      key_column("from 1, in order of enqueue"),
      {"call", Column::integer, "calls.id of its enqueue",
       [=](size_t i) { return cell(command(i).call); }},
      {"kind", Column::text, "launch, read, write and so on; rejected if the enqueue failed",
       [=](size_t i) { return cell(kind_key(command(i).kind)); }},
      {"kernel", Column::text, "the name of a launch's kernel",
       [&m](size_t i) { return kernel_cell(m, CommandId(i)); }},
      {"queue", Column::integer, "objects.id of its queue",
       [=](size_t i) { return cell(command(i).queue); }},
      {"device", Column::text, "the name of that queue's device",
       [&m](size_t i) {
         const model::Device* device = m.device_of(CommandId(i));
         return device ? cell(device->name) : Cell();
       }},
      {"blocking", Column::integer, "1 if the enqueue was asked to wait for it",
       [=](size_t i) { return cell(command(i).blocking); }},
      {"previous", Column::integer, "commands.id of the one that the queue's order puts before it",
       [=](size_t i) { return cell(command(i).previous); }},
      {"completed_by", Column::integer, "calls.id of the first call that showed it complete",
       [=](size_t i) { return cell(command(i).completed_by); }},
  };
  add_stage_columns(table, source);
  add_work_columns(table, m);
  return table;
}

Cell flags_cell(const Model& m, ObjectId id) {
  if (m.objects[id].type == model::Type::mem)
    return cell(opencl::mem_flags_name(m.memory(id).flags));
  if (m.objects[id].type == model::Type::queue)
    return cell(opencl::queue_flags_name(m.queue(id).flags));
  return {};
}

DataTable objects_table(const Model& m) {
  const auto object = [&m](size_t row) -> const model::Object& { return m.objects[ObjectId(row)]; };
  const auto memory = [=, &m](auto member) {
    return [=, &m](size_t row) {
      return object(row).type == model::Type::mem ? cell(m.memory(ObjectId(row)).*member) : Cell();
    };
  };
  DataTable table{"objects", "one row per OpenCL object; a reused handle is a new object",
                  [&m] { return m.objects.size(); }};
  table.columns = {
      key_column("from 1, in order of appearance"),
      {"type", Column::text, "device, queue, buffer, image, kernel, event and so on",
       [&m](size_t i) { return cell(type_key(m, ObjectId(i))); }},
      {"name", Column::text, "what reports call it, such as buffer #3",
       [&m](size_t i) { return cell(model::name_object(m, ObjectId(i))); }},
      {"handle", Column::text, "in hexadecimal",
       [=](size_t i) { return cell(fmt::format("{:#x}", object(i).handle)); }},
      {"context", Column::integer, "objects.id of its context",
       [=](size_t i) { return cell(object(i).context); }},
      {"created_by", Column::integer, "calls.id of the call that made it",
       [=](size_t i) { return cell(object(i).created); }},
      {"released_by", Column::integer, "calls.id of its last release; NULL if it was left alive",
       [=](size_t i) { return cell(object(i).released); }},
      {"bytes", Column::integer, "the size of memory", memory(&model::Memory::size)},
      {"parent", Column::integer, "objects.id of the buffer that a sub-buffer or image lies in",
       memory(&model::Memory::parent)},
      {"flags", Column::text, "of memory or a queue, by name",
       [&m](size_t i) { return flags_cell(m, ObjectId(i)); }},
  };
  return table;
}

DataTable waits_table(const Model& m) {
  const LazyRows<std::pair<CommandId, CommandId>> rows([&m](auto& list) {
    for (const CommandId id : m.commands.ids())
      for (const CommandId earlier : m.wait_list(id)) list.emplace_back(id, earlier);
  });
  return {"waits",
          "one row per entry of a wait list",
          rows,
          {{"command", Column::integer, "commands.id of the one that waits",
            [=](size_t i) { return cell(rows[i].first); }},
           {"waits_for", Column::integer, "commands.id of the one that must finish first",
            [=](size_t i) { return cell(rows[i].second); }}}};
}

DataTable arguments_table(const Model& m) {
  const LazyRows<std::pair<CommandId, uint32_t>> rows([&m](auto& list) {
    for (const CommandId id : m.commands.ids())
      if (m.function_of(id))
        for (uint32_t i = 0; i < m.arguments_of(id).size(); i++) list.emplace_back(id, i);
  });
  const auto function = [=, &m](size_t i) -> const model::Function& {
    return *m.function_of(rows[i].first);
  };
  const auto value = [=, &m](size_t i) { return m.arguments_of(rows[i].first)[rows[i].second]; };
  return {"arguments",
          "one row per argument of each launch",
          rows,
          {{"command", Column::integer, "commands.id of the launch",
            [=](size_t i) { return cell(rows[i].first); }},
           {"position", Column::integer, "from 0", [=](size_t i) { return cell(rows[i].second); }},
           {"name", Column::text, "the parameter's, if it is known",
            [=](size_t i) {
              const auto& known = function(i).facts.parameters;
              return rows[i].second < known.size() ? cell(known[rows[i].second].name) : Cell();
            }},
           {"value", Column::text, "as reports show it",
            [=, &m](size_t i) {
              return cell(model::describe_argument(m, function(i), rows[i].second, value(i)));
            }},
           {"object", Column::integer, "objects.id of the memory or sampler",
            [=](size_t i) { return cell(value(i).object); }}}};
}

DataTable threads_table(const Model& m) {
  const auto thread = [&m](size_t row) -> const model::Thread& {
    return m.threads[model::ThreadId(row)];
  };
  const auto process = [=, &m](auto member) {
    return [=, &m](size_t i) {
      return thread(i).process ? cell(m.processes[thread(i).process].*member) : Cell();
    };
  };
  return {"threads",
          "one row per recorded thread",
          [&m] { return m.threads.size(); },
          {key_column("from 1"),
           {"number", Column::integer, "what reports call it",
            [=](size_t i) { return cell(thread(i).number); }},
           {"name", Column::text, "its own", [=](size_t i) { return cell(thread(i).name); }},
           {"tid", Column::integer, "the system's id of it",
            [=](size_t i) { return cell(thread(i).tid); }},
           {"pid", Column::integer, "and of its process", process(&model::Process::pid)},
           {"executable", Column::text, "that process's", process(&model::Process::executable)}}};
}

DataTable ranges_table(const Model& m) {
  return {"ranges",
          "one row per phase that the program named",
          [&m] { return m.ranges.size(); },
          {{"name", Column::text, "as given", [&m](size_t i) { return cell(m.ranges[i].name); }},
           {"thread", Column::integer, "threads.id",
            [&m](size_t i) { return cell(m.ranges[i].thread); }},
           {"begin_ns", Column::integer, "its beginning",
            [&m](size_t i) { return cell(m.ranges[i].begin); }},
           {"end_ns", Column::integer, "its end", [&m](size_t i) { return cell(m.ranges[i].end); }},
           {"depth", Column::integer, "how many ranges enclose it",
            [&m](size_t i) { return cell(m.ranges[i].depth); }}}};
}

DataTable facts_table(const Model& m) {
  const LazyRows<std::pair<std::string, std::string>> rows([&m](auto& list) {
    list = m.run.facts;
    list.emplace_back("wall_ns", std::to_string(m.run.wall().count()));
    if (m.run.is_part())
      list.emplace_back("from_ns", std::to_string(m.run.from.time_since_epoch().count()));
    list.emplace_back("dropped_records", std::to_string(m.run.dropped_records));
    for (const std::string& reason : m.run.missing) list.emplace_back("incomplete", reason);
  });
  return {"facts",
          "the command line, the machine and the state of the trace",
          rows,
          {{"name", Column::text, "may repeat", [=](size_t i) { return cell(rows[i].first); }},
           {"value", Column::text, "as recorded",
            [=](size_t i) { return Cell(valid_utf8(rows[i].second)); }}}};
}

}  // namespace

std::vector<DataTable> run_tables(TableSource& source) {
  const Model& model = source.model;
  return {calls_table(source),    commands_table(source), objects_table(model), waits_table(model),
          arguments_table(model), threads_table(model),   ranges_table(model),  facts_table(model)};
}

}  // namespace clwhy::report
