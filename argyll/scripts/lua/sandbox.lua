-- Compiles and runs scripts, each with globals of its own that are built from an allow-list.

-- The last two are Python objects, so no script may get hold of them.
local json, compute, limit_memory = ...

local BASE = {
  "assert", "error", "getmetatable", "ipairs", "next", "pairs", "rawequal", "rawget", "rawlen", "rawset",
  "select", "tonumber", "tostring", "type", "_VERSION",
}
local LIBRARIES = { "math", "string", "table", "utf8" }
local CHUNK = "=script"
local NO_MEMORY, NO_TIME = "not enough memory", "not enough time"
local INSTRUCTIONS_BETWEEN_CHECKS = 10000

local string_metatable = getmetatable("")
string_metatable.__metatable = false

local deadline

local function watch_clock()
  if os.clock() > deadline then
    error(NO_TIME, 0)
  end
end

local function unless_past_limit(ok, ...)
  if not ok and (... == NO_MEMORY or ... == NO_TIME) then
    error(..., 0)
  end
  return ok, ...
end

local function items_of(list, caller)
  if list ~= nil and type(list) ~= "table" then
    error(string.format("bad argument #1 to '%s' (table expected, got %s)", caller, type(list)), 0)
  end
  return next, list or {}
end

local provided = {}

function provided.has(list, wanted)
  for _, item in items_of(list, "has") do
    if item == wanted then
      return true
    end
  end
  return false
end

function provided.has_prefix(list, prefix)
  if type(prefix) ~= "string" then
    error(string.format("bad argument #2 to 'has_prefix' (string expected, got %s)", type(prefix)), 0)
  end
  for _, item in items_of(list, "has_prefix") do
    if type(item) == "string" and string.sub(item, 1, #prefix) == prefix then
      return true
    end
  end
  return false
end

function provided.array(items, ...)
  if (items ~= nil and type(items) ~= "table") or select("#", ...) > 0 then
    error("'array' takes one table or nothing, as in array({1, 2})", 0)
  end
  return json.mark_array(items or {})
end

for name, count in next, { parse_json = 1, parse_time = 1, format_time = 2, shift_time = 3 } do
  provided[name] = function(...)
    local arguments = { ... }
    for position = 1, count do
      local kind = type(arguments[position])
      if kind ~= "string" and kind ~= "number" and kind ~= "nil" then
        error(string.format("bad argument #%d to '%s' (string expected, got %s)", position, name, kind), 0)
      end
    end
    local answer = compute(name, table.unpack(arguments, 1, count))
    limit_memory()
    watch_clock()
    if string.sub(answer, 1, 1) == "!" then
      error(string.sub(answer, 2), 0)
    end
    return json.decode(answer)
  end
end

function provided.pcall(...)
  return unless_past_limit(pcall(...))
end

function provided.xpcall(body, handler, ...)
  local function handle(problem)
    if problem == NO_TIME then
      return problem
    end
    return handler(problem)
  end
  return unless_past_limit(xpcall(body, handle, ...))
end

function provided.setmetatable(value, metatable)
  -- A finalizer would run during some later evaluation.
  if type(metatable) == "table" and rawget(metatable, "__gc") ~= nil then
    error("a metatable can't have __gc", 0)
  end
  return setmetatable(value, metatable)
end

for _, name in ipairs(BASE) do
  provided[name] = _G[name]
end

local function seed_without_clock(first, second)
  math.randomseed(first or 0, second or 0)
end

-- A table constructor makes its table at full size, which is several times quicker than growing a copy.
local function copier(original)
  local fields = {}
  for name in next, original do
    fields[#fields + 1] = name .. " = " .. name
  end
  return load("return {" .. table.concat(fields, ", ") .. "}", "=sandbox", "t", original)
end

local copy_provided, copy_library = copier(provided), {}
for _, name in ipairs(LIBRARIES) do
  copy_library[name] = copier(_G[name])
end

local function new_globals(names, inputs)
  local globals = copy_provided()
  for name, copy in next, copy_library do
    globals[name] = copy()
  end
  globals._G, globals.string.dump, globals.math.randomseed = globals, nil, seed_without_clock
  string_metatable.__index = globals.string
  for _, name in ipairs(names) do
    globals[name] = inputs[name]
  end
  globals.this = inputs
  return globals
end

-- A coroutine keeps its stack after an error, so even running out of memory has a line.
local function line_of(thread)
  for level = 0, 200 do
    local frame = debug.getinfo(thread, level, "Sl")
    if frame and frame.source == CHUNK then
      return frame.currentline
    end
  end
end

local function evaluate(text, names, inputs, max_depth, seconds)
  local globals = new_globals(json.decode(names), json.decode(inputs))
  local thread = coroutine.create(assert(load(text, CHUNK, "t", globals)))
  deadline = os.clock() + seconds
  debug.sethook(thread, watch_clock, "", INSTRUCTIONS_BETWEEN_CHECKS)
  local ok, result = coroutine.resume(thread)
  if ok then
    return true, json.encode(result, max_depth)
  end
  return false, type(result) == "string" and result or json.encode(result, max_depth), line_of(thread)
end

local sandbox = {}

-- Gives true, or false with the message and how many bytes Lua had read: its messages have no column.
function sandbox.compile(text)
  local position = 0
  local function next_byte()
    position = position + 1
    return string.sub(text, position, position)
  end
  local _, chunk, problem = pcall(load, next_byte, CHUNK, "t", {}) -- pcall keeps lupa's traceback out
  return chunk ~= nil, problem, position
end

-- Gives true and the result as JSON, or false with the message and its line, if it has one.
function sandbox.run(text, names, inputs, max_depth, seed, seconds)
  math.randomseed(seed)
  json.reset()
  local converted, ok, answer, line = pcall(evaluate, text, names, inputs, max_depth, seconds)
  if converted then
    return ok, answer, line
  end
  return false, ok, nil
end

-- The next script must have all of its memory, and the system should get back what a large one took.
function sandbox.tidy()
  string_metatable.__index = string
  json.reset()
  if collectgarbage("count") > 1024 then
    collectgarbage()
  end
end

return sandbox
