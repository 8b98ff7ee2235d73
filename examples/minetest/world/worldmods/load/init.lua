-- Keeps a Minetest server busy with terrain and 400 entities, and then stops it.
local seconds = tonumber(minetest.settings:get("load_seconds") or "15")

local function wander(self)
    if math.random(10) > 1 then
        return
    end
    local at = self.object:get_pos()
    self.object:set_acceleration({x = 0, y = -10, z = 0})
    self.object:set_velocity({x = math.random(-3, 3) - at.x / 10, y = 3, z = math.random(-3, 3) - at.z / 10})
    minetest.find_nodes_in_area(vector.subtract(at, 4), vector.add(at, 4), {"air"})
end

minetest.register_entity("load:wanderer", {
    initial_properties = {physical = true, static_save = false, collide_with_objects = true},
    on_step = wander,
})

local function populate(_, action, blocks_left)
    -- A shutdown cancels the rest with the queue locked, and emerge_area would then wait for that lock.
    if blocks_left > 0 or action == minetest.EMERGE_CANCELLED then
        return
    end
    for _ = 1, 400 do
        minetest.add_entity({x = math.random(-30, 30), y = 40, z = math.random(-30, 30)}, "load:wanderer")
    end
    minetest.emerge_area({x = 100, y = -32, z = 100}, {x = 900, y = 47, z = 900})
end

local function stop_when_done(_, _, blocks_left)
    if blocks_left == 0 then
        minetest.request_shutdown()
    end
end

minetest.after(0, function()
    -- The same work at every run, for comparing processor time.
    if seconds == 0 then
        return minetest.emerge_area({x = -200, y = -32, z = -200}, {x = 200, y = 47, z = 200}, stop_when_done)
    end
    for x = -3, 2 do
        for y = -1, 3 do
            for z = -3, 2 do
                minetest.forceload_block({x = x * 16, y = y * 16, z = z * 16}, true)
            end
        end
    end
    minetest.emerge_area({x = -48, y = -16, z = -48}, {x = 47, y = 63, z = 47}, populate)
end)

if seconds > 0 then
    minetest.after(seconds, minetest.request_shutdown)
end
