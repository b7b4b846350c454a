-- JSON text to Lua values and back. Values cross between Python and Lua only as bytes, so a script has no
-- Python object to reach for.
--
-- Scripts can replace string methods, so this file calls the string library by name.

local byte, find, format, gsub, match, sub =
  string.byte, string.find, string.format, string.gsub, string.match, string.sub
local concat, math_type, tointeger = table.concat, math.type, math.tointeger
local next, tonumber, type, utf8_len = next, tonumber, type, utf8.len

local QUOTE, OPEN_ARRAY, CLOSE_ARRAY, OPEN_OBJECT, CLOSE_OBJECT, COMMA, T, F, N = byte('"[]{},tfn', 1, -1)
local NO_NULLS = {}

local escapes, unescapes = {}, {}
for code = 0, 127 do
  escapes[string.char(code)] = format("\\u%04x", code)
end
for letter, character in next, { b = "\b", f = "\f", n = "\n", r = "\r", t = "\t", ['"'] = '"', ["\\"] = "\\" } do
  escapes[character], unescapes[letter] = "\\" .. letter, character
end

-- What one evaluation's tables and strings can't say for themselves.
local arrays -- for each table that is an array, the positions where it came in with null
local surrogates -- whether an input held a lone surrogate, which may then go out again

local json = {}

function json.reset()
  arrays, surrogates = setmetatable({}, { __mode = "k" }), false
end

function json.mark_array(items)
  arrays[items] = arrays[items] or NO_NULLS
  return items
end

-- Reading. The text is the engine's own: valid, compact, and with \u only for control characters.
-- Each reader takes the position of a value, and gives the value and the position after it.

local read

local function read_string(text, at)
  local plain, stop = match(text, '^([^"\\]*)()', at + 1)
  if byte(text, stop) ~= QUOTE then
    local parts = { plain }
    repeat
      local character = unescapes[sub(text, stop + 1, stop + 1)]
      parts[#parts + 1] = character or string.char(tonumber(sub(text, stop + 2, stop + 5), 16))
      plain, stop = match(text, '^([^"\\]*)()', stop + (character and 2 or 6))
      parts[#parts + 1] = plain
    until byte(text, stop) == QUOTE
    plain = concat(parts)
  end
  return plain, stop + 1
end

local function read_number(text, at)
  local digits, stop = match(text, "^([^,%]}]+)()", at)
  local number = tonumber(digits)
  if math_type(number) == "float" and not find(digits, "[.e]") then
    error(format("the integer %.40s in the script's inputs does not fit in Lua's 64 bits", digits), 0)
  end
  return number, stop
end

local function read_array(text, at)
  local items, nulls, count = {}, nil, 0
  if byte(text, at + 1) == CLOSE_ARRAY then
    at = at + 1
  else
    repeat
      count = count + 1
      items[count], at = read(text, at + 1)
      if items[count] == nil then
        nulls = nulls or {}
        nulls[count], nulls.length = true, count
      end
    until byte(text, at) ~= COMMA
  end
  arrays[items] = nulls or NO_NULLS
  return items, at + 1
end

local function read_object(text, at)
  local members = {}
  if byte(text, at + 1) == CLOSE_OBJECT then
    return members, at + 2
  end
  repeat
    local key, colon = read_string(text, at + 1)
    members[key], at = read(text, colon + 1)
  until byte(text, at) ~= COMMA
  return members, at + 1
end

local readers = {
  [QUOTE] = read_string,
  [OPEN_ARRAY] = read_array,
  [OPEN_OBJECT] = read_object,
  [T] = function(_, at) return true, at + 4 end,
  [F] = function(_, at) return false, at + 5 end,
  [N] = function(_, at) return nil, at + 4 end,
}

function read(text, at)
  return (readers[byte(text, at)] or read_number)(text, at)
end

function json.decode(text)
  surrogates = surrogates or not utf8_len(text)
  return (read(text, 1))
end

-- Writing. It reads tables raw, so none of the script's code runs here.

local write
local path, max_depth -- the keys that lead to the value being written

local function refuse(depth, problem)
  local place = "result"
  for level = 1, math.min(depth, 8) do
    local key = path[level]
    place = place .. (type(key) == "string" and "." .. sub(key, 1, 40) or "[" .. key .. "]")
  end
  error(format("the script's %s%s %s", place, depth > 8 and "..." or "", problem), 0)
end

local function write_string(text, depth)
  if not utf8_len(surrogates and gsub(text, "\xED[\xA0-\xBF][\x80-\xBF]", "?") or text) then
    refuse(depth, "has bytes that are not UTF-8")
  end
  if match(text, '^[^\0-\31"\\]*()') <= #text then -- several times quicker than a gsub that finds nothing
    text = gsub(text, '[\0-\31"\\]', escapes)
  end
  return '"' .. text .. '"'
end

local function write_number(number, depth)
  local whole = tointeger(number)
  if whole then
    return format("%d", whole)
  elseif number - number ~= 0 then
    refuse(depth, "is not a finite number")
  end
  return format("%.16e", number)
end

local function write_array(items, last, depth)
  local nulls, parts = arrays[items] or NO_NULLS, {}
  for position = 1, math.max(last, nulls.length or 0) do
    local item = rawget(items, position)
    if item == nil and not nulls[position] then
      if position < last then
        refuse(depth, format("is an array with a gap at position %d", position))
      end
      return "[" .. concat(parts, ",", 1, last) .. "]"
    end
    path[depth + 1] = position
    parts[position] = write(item, depth + 1)
  end
  return "[" .. concat(parts, ",") .. "]"
end

local function write_object(members, keys, depth)
  table.sort(keys) -- Lua's own order differs from one process to the next
  for position, key in ipairs(keys) do
    path[depth + 1] = key
    keys[position] = write_string(key, depth) .. ":" .. write(rawget(members, key), depth + 1)
  end
  return "{" .. concat(keys, ",") .. "}"
end

local function write_table(value, depth)
  if depth >= max_depth then
    refuse(depth, format("contains itself, or is nested deeper than %d levels", max_depth))
  end
  local keys, last = {}, 0
  for key in next, value do
    if type(key) == "string" then
      keys[#keys + 1] = key
    elseif math_type(key) ~= "integer" or key < 1 then
      refuse(depth, "has a key that is neither a string nor a position from 1 on")
    elseif key > last then
      last = key
    end
  end
  if last > 0 and #keys > 0 then
    refuse(depth, "has both positions and string keys")
  elseif last > 0 or (arrays[value] and #keys == 0) then
    return write_array(value, last, depth)
  end
  return write_object(value, keys, depth)
end

local writers = {
  ["nil"] = function() return "null" end,
  boolean = tostring,
  number = write_number,
  string = write_string,
  table = write_table,
  ["function"] = function(_, depth) refuse(depth, "is a function, which has no JSON form") end,
}

function write(value, depth)
  return writers[type(value)](value, depth)
end

function json.encode(value, depth_limit)
  path, max_depth = {}, depth_limit
  return write(value, 0)
end

return json
