<?xml version="1.0"?>
<set><article><articleinfo><bibliomisc>M:1</bibliomisc></articleinfo>
<title><sentence><cons sem="G#cell_line">Bank of <cons sem="G#cell_type">Velmora</cons></cons> fell.</sentence></title>
<abstract><sentence><cons sem="G#RNA_N/A">Zoë</cons> left.</sentence></abstract>
</article></set>
