enum class Color { RED, GREEN, BLUE }

fun onlyRead_loop(): Int {
    var sum = 0
    for (color in Color.values()) sum += color.ordinal
    return sum
}

fun onlyRead_inlined() = Color.values().first { it.ordinal == 2 }.ordinal + enumValues<Color>()[1].ordinal

fun written_directly() {
    Color.values()[0] = Color.BLUE
}

fun passed_toReverse() = Color.values().reverse()

fun main() {
    repeat(300) {
        written_directly()
        passed_toReverse()
    }
    println(Meter.judge { onlyRead_loop() + onlyRead_inlined() } + " " + Color.entries)
}
