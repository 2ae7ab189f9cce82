-- Counts the ways to place N queens on a board of N by N.
local size = tonumber(arg[1]) or 6

local function attacked(columns, row, column)
  for earlier = 1, row - 1 do
    local distance = math.abs(columns[earlier] - column)
    if distance == 0 or distance == row - earlier then return true end
  end
  return false
end

local function place(columns, row)
  if row > size then return 1 end
  local ways = 0
  for column = 1, size do
    if not attacked(columns, row, column) then
      columns[row] = column
      ways = ways + place(columns, row + 1)
    end
  end
  return ways
end

print(place({}, 1))
